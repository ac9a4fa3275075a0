"""Give the streets that leave one corner a direction each, when some share a sector.

A street may take its own sector or either neighbour. Of all ways to do that, the one chosen
keeps the most streets, then moves the fewest, then strays least from their bearings.
"""

import math
from collections.abc import Collection, Sequence

# Whole numbers, so that sums are exact. Each outweighs anything that the next can add up to.
_KEPT = -(10**12)
_MOVED = 10**9
_DEGREE = 10**5


def own_sector(bearing: float) -> int:
    return math.floor(bearing / 45 + 0.5) % 8


def share_out(bearings: Sequence[float | None], taken: Collection[int] = ()) -> list[int | None]:
    """A sector for each street, or None if it is dropped. Exact ties go by the order given.

    A street of no length has no bearing, and takes any sector that is free.

    >>> share_out([5, 15, 90])
    [0, 1, 2]
    >>> share_out([0, 1, 2, 358])
    [0, None, 1, 7]
    """
    # By the set of sectors in use: the least cost, and the (street, sector) pairs that give it.
    best: dict[int, tuple[int, tuple[tuple[int, int], ...]]] = {
        sum(1 << sector for sector in taken): (0, ())
    }
    for street, bearing in enumerate(bearings):
        choices = _choices(bearing)
        for used, (cost, pairs) in list(best.items()):
            for sector, extra in choices:
                after, option = used | 1 << sector, (cost + extra, (*pairs, (street, sector)))
                if after != used and (after not in best or option < best[after]):
                    best[after] = option
    chosen = dict(min(best.values())[1])
    return [chosen.get(street) for street in range(len(bearings))]


def _choices(bearing: float | None) -> list[tuple[int, int]]:
    if bearing is None:
        return [(sector, _KEPT + _MOVED) for sector in range(8)]

    def cost(sector: int) -> int:
        astray = abs((bearing - 45 * sector + 180) % 360 - 180)
        return _KEPT + _MOVED * (sector != own) + round(_DEGREE * astray)

    own = own_sector(bearing)
    return [(sector, cost(sector)) for sector in (own, (own - 1) % 8, (own + 1) % 8)]
