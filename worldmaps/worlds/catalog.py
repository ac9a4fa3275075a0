"""The worlds that can be asked for by name. Listing them loads none."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from worldmaps.datasets.manhattan import lower_manhattan_map, manhattan_map
from worldmaps.datasets.othello import intervention_benchmark, tournament_games
from worldmaps.errors import WorldMapsError
from worldmaps.progress import Progress, silent
from worldmaps.worlds.base import World
from worldmaps.worlds.othello.world import Othello
from worldmaps.worlds.streets.midtown import midtown_map
from worldmaps.worlds.streets.street_map import StreetMap
from worldmaps.worlds.streets.world import StreetWorld


@dataclass(frozen=True)
class WorldEntry:
    name: str
    title: str
    description: str
    kind: type[World]
    build: Callable[[Progress], World]
    downloaded: bool


def _streets(
    name: str,
    title: str,
    description: str,
    build_map: Callable[[Progress], StreetMap],
    downloaded: bool = True,
) -> WorldEntry:
    def build(progress: Progress) -> World:
        return StreetWorld(name, build_map(progress))

    return WorldEntry(name, title, description, StreetWorld, build, downloaded)


WORLDS = {
    entry.name: entry
    for entry in (
        _streets(
            "midtown",
            "Midtown (schematic)",
            "A schematic of the grid from 14th to 59th Street.",
            lambda _progress: midtown_map(),
            downloaded=False,
        ),
        _streets(
            "lower-manhattan",
            "Lower Manhattan",
            "The real streets south of latitude 40.72.",
            lower_manhattan_map,
        ),
        _streets(
            "manhattan",
            "Manhattan",
            "The whole island, from OpenStreetMap.",
            partial(manhattan_map, "random"),
        ),
        _streets(
            "manhattan-shortest",
            "Manhattan (shortest-path edition)",
            "The slightly different map of the published shortest-path rides.",
            partial(manhattan_map, "shortest"),
        ),
        WorldEntry(
            "othello",
            "Othello",
            "The 8 by 8 board game, seen only as the list of squares played.",
            Othello,
            lambda _progress: Othello(tournament_games, intervention_benchmark),
            downloaded=False,
        ),
    )
}


def find_world(name: str) -> WorldEntry:
    if name not in WORLDS:
        raise WorldMapsError(f"There is no world called {name!r}. Choose from {', '.join(WORLDS)}.")
    return WORLDS[name]


def load_world(name: str, progress: Progress = silent) -> World:
    """Build the named world, downloading its data on first use.

    >>> load_world("midtown").moves
    ('N', 'NE', 'E', 'SE', 'S', 'SW', 'W', 'NW', 'end')
    """
    return find_world(name).build(progress)
