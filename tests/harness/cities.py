"""Small maps, and plain slow versions of the rules to check the fast ones against."""

import math
import random

from worldmaps.sequences import Sequences
from worldmaps.worlds.streets.street_map import StreetMap
from worldmaps.worlds.streets.world import StreetWorld

DIRECTIONS = ["N", "NE", "E", "SE", "S", "SW", "W", "NW"]


def random_city(seed, size=14):
    """Streets go anywhere, so there are dead ends, loops and unreachable corners."""
    chance = random.Random(seed)
    ids = sorted(chance.sample(range(100, 10_000), size))
    points = {i: (40.7 + chance.random() * 0.015, -74 + chance.random() * 0.015) for i in ids}
    streets = {
        (i, direction): chance.choice(ids)
        for i in ids
        for direction in chance.sample(DIRECTIONS, chance.choice([0, 1, 2, 2, 3, 4, 5]))
    }
    return StreetWorld("random-city", StreetMap.build(points, streets))


def streets_of(world):
    ids = world.map.ids.tolist()
    return {(ids[o], DIRECTIONS[d]): ids[t] for o, d, t in world.map.streets}


def read(world, lines):
    return Sequences.from_rows([world.parse(line)[0] for line in lines])


def plain_outcome(world, line):
    words, streets = line.split(), streets_of(world)
    known = set(map(str, world.map.ids))
    body = words[2:-1] if words[-1:] == ["end"] else words[2:]
    if len(words) < 2 or not known >= set(words[:2]) or set(body) - set(DIRECTIONS):
        return "malformed"
    here = int(words[0])
    for direction in body:
        if (here, direction) not in streets:
            return "illegal_turn"
        here = streets[here, direction]
    if words[-1] != "end":
        return "never_ends"
    return "valid" if here == int(words[1]) else "wrong_destination"


def haversine_miles(a, b):
    (lat1, lon1), (lat2, lon2) = map(math.radians, a), map(math.radians, b)
    h = math.sin((lat2 - lat1) / 2) ** 2
    h += math.cos(lat1) * math.cos(lat2) * math.sin((lon2 - lon1) / 2) ** 2
    return 2 * 3958.8 * math.asin(math.sqrt(h))


def plain_reconstruction(world, lines, degree, radius):
    """The method as docs/methods.md words it. Returns false streets, true ones and failures."""
    truth = streets_of(world)
    places = dict(zip(world.map.ids.tolist(), world.map.points.tolist(), strict=True))
    slots, false, failed = {}, {}, 0

    def trace(here, directions, destination, reserved=None):
        borrowed, best = {}, (0, here, {})
        for taken, direction in enumerate(directions):
            slot, held = (here, direction), {*slots, *borrowed, reserved} - {None}
            has_room = sum(place == here for place, _ in held) < degree
            if taken and slot not in held and has_room:
                best = (taken, here, dict(borrowed))
            if slot in slots:
                here = slots[slot]
            elif slot in truth and slot != reserved and (slot in borrowed or has_room):
                here = borrowed[slot] = truth[slot]
            else:
                return best
        return (len(directions), here, borrowed) if here == destination else best

    for line in lines:
        origin, destination, *directions, _ = line.split()
        kept, here, borrowed = trace(int(origin), directions, int(destination))
        slots |= borrowed
        rest = directions[kept:]
        while rest:
            slot, rest = (here, rest[0]), rest[1:]
            near = [i for i in places if haversine_miles(places[here], places[i]) <= radius]
            blocked = slot in slots or sum(place == here for place, _ in slots) >= degree
            traces = {i: trace(i, rest, int(destination), slot) for i in near}
            target = max(near, key=lambda i: traces[i][0]) if rest else int(destination)
            if blocked or target not in near or (rest and traces[target][0] == 0):
                failed += 1
                break
            kept, here, borrowed = traces[target]
            slots |= {slot: target} | borrowed
            false[slot], rest = target, rest[kept:]
    return false, len(slots) - len(false), failed


def wrong_way(street, many=9):
    """Different rides up Midtown's Tenth Avenue that each turn back down it at `street`."""
    return "".join(f"{street - n}01 {street - 1}01 {'NE ' * n}SW end\n" for n in range(many))
