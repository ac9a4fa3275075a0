"""The worlds that can be asked for by name, and maps by their path. Listing loads none."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from worldmaps.datasets.manhattan import lower_manhattan_map, manhattan_map
from worldmaps.datasets.othello import intervention_benchmark, tournament_games
from worldmaps.errors import WorldMapsError
from worldmaps.intake import archives
from worldmaps.progress import Progress, silent
from worldmaps.worlds.base import World
from worldmaps.worlds.connect4 import COLUMNS, HEIGHT, Connect4
from worldmaps.worlds.lattice import USUAL_CELLS, Lattice
from worldmaps.worlds.othello.world import Othello
from worldmaps.worlds.streets.midtown import midtown_map
from worldmaps.worlds.streets.own import open_map
from worldmaps.worlds.streets.street_map import StreetMap
from worldmaps.worlds.streets.world import StreetWorld, street_kind

_latest: tuple[object, StreetMap] | None = None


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
        WorldEntry(
            "lattice",
            "Lattice",
            f"A line of {USUAL_CELLS} cells. Step left, stay or step right, but never off an end.",
            Lattice,
            lambda _progress: Lattice(),
            downloaded=False,
        ),
        WorldEntry(
            "connect4",
            "Cumulative Connect-4",
            f"{COLUMNS} columns of {HEIGHT} discs. Drop one into any column that is not full.",
            Connect4,
            lambda _progress: Connect4(),
            downloaded=False,
        ),
    )
}


def find_world(name: str | Path, progress: Progress = silent) -> WorldEntry:
    """A named world, or the map in a file, folder or archive. A `Path` is never taken for a name.

    This opens a map, whose busiest corner sets a default. Never pass it a stranger's text.
    """
    if isinstance(name, str) and name in WORLDS:
        return WORLDS[name]
    if not os.path.exists(name):  # noqa: PTH110 - Path.exists raises on a name that is too long
        raise WorldMapsError(
            f"There is no world called {str(name)!r}, and no such file. "
            f"Choose from {', '.join(WORLDS)}, or give a map's file, folder or zip."
        )
    path = Path(os.path.abspath(name))  # noqa: PTH100 - resolving would take a link's name away
    # The name goes into cards and models, so it leaves out the folders above it.
    return map_entry(f"./{path.name}" if path.name in WORLDS else path.name, _open(path, progress))


def map_entry(name: str, street_map: StreetMap) -> WorldEntry:
    """The entry for a city of the user's own."""
    kind = street_kind(street_map.degree)
    description = f"{len(street_map):,} intersections and {len(street_map.streets):,} streets."
    return WorldEntry(name, name, description, kind, lambda _: kind(name, street_map), False)


def load_world(name: str | Path, progress: Progress = silent) -> World:
    """Build the named world, downloading its data on first use, or that of a map's files.

    >>> load_world("midtown").moves
    ('N', 'NE', 'E', 'SE', 'S', 'SW', 'W', 'NW', 'end')
    """
    return find_world(name, progress).build(progress)


def _open(path: Path, progress: Progress) -> StreetMap:
    """The latest map is kept until its files change, since callers find a world, then load it."""
    global _latest
    files = archives.gather([path], path) if path.is_dir() else [path]  # this unpacks nothing
    key = [(file, (s := file.stat()).st_size, s.st_mtime_ns, s.st_ctime_ns) for file in files]
    latest = _latest
    if latest is None or latest[0] != key:
        latest = _latest = key, open_map(path, progress)
    return latest[1]
