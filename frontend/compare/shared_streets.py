"""The false streets that several runs have in common: the same origin, direction and target."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations

from frontend.compare.lineup import Entrant
from frontend.run_view import METHODS
from tasks import artifacts
from tasks.models import Stage
from worldmaps.analyses.reconstruction import InferredMap
from worldmaps.evidence.weighing import Evidence

Streets = frozenset[tuple[int, ...]]
OWN, NOISE = "source", "corrupted_rides"


@dataclass(frozen=True)
class Overlap:
    entrants: Sequence[Entrant]
    shared: int
    either: int
    by_noise: int  # what their controls with random errors share

    @property
    def share(self) -> float | None:
        return self.shared / self.either if self.either else None


@dataclass(frozen=True)
class Sharing:
    method: str
    entrants: list[Entrant]  # those that have this method's map
    overlaps: list[Overlap]  # each pair, then all together
    by_two_or_more: int
    problem: str = ""


def sharing_of(entrants: Sequence[Entrant], method: str) -> Sharing:
    name = METHODS[method]
    mapped = [each for each in entrants if name in each.done]
    try:
        found = {
            each: _false_streets(each.done[name].artifact_id, each.done[name]) for each in mapped
        }
    except artifacts.DamagedArtifactError as error:
        return Sharing(method, mapped, [], 0, str(error))

    def overlap(group: Sequence[Entrant]) -> Overlap:
        own, noise = ([found[each][layer] for each in group] for layer in (OWN, NOISE))
        common, chance = frozenset.intersection(*own), frozenset.intersection(*noise)
        return Overlap(group, len(common), len(frozenset.union(*own)), len(chance))

    groups = [*combinations(mapped, 2), *[tuple(mapped)] * (len(mapped) > 2)]
    holders = Counter(street for layers in found.values() for street in layers[OWN])
    return Sharing(method, mapped, list(map(overlap, groups)), sum(n > 1 for n in holders.values()))


@lru_cache(32)
def _false_streets(_digest: str, stage: Stage) -> dict[str, Streets]:
    result = artifacts.load(stage)

    def of(layer: str) -> Streets:
        if stage.name == "evidence":
            weighed = Evidence.unpack(result, layer)
            return frozenset(map(tuple, weighed.streets[weighed.backed].tolist()))
        return frozenset(map(tuple, InferredMap.unpack(result, layer).false_streets.tolist()))

    return {layer: of(layer) for layer in (OWN, NOISE)}
