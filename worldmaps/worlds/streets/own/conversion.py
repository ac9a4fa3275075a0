"""Find the map among a user's files, and convert it once to the stored form."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from worldmaps.errors import WorldMapsError
from worldmaps.intake import archives, sandbox, text
from worldmaps.intake.sniffing import first_bytes, sniff
from worldmaps.progress import Progress, silent
from worldmaps.worlds.streets.own.assembly import assemble
from worldmaps.worlds.streets.own.graphml import is_graphml, read_graphml
from worldmaps.worlds.streets.own.stored import Origin, is_stored_map, read_stored, save_map
from worldmaps.worlds.streets.own.tables import (
    COLUMNS,
    INTERSECTIONS,
    STREETS,
    Header,
    find_header,
    read_tables,
)
from worldmaps.worlds.streets.rides import FRAME, Driver
from worldmaps.worlds.streets.street_map import StreetMap
from worldmaps.worlds.streets.world import StreetWorld

MOST_CHANGES = 5000  # listed one by one; the counts and notes cover them all
HEAD_BYTES = 2**16
GROWTH = 30  # a row takes up to this many times more room as Python objects


@dataclass
class _Found:
    whole: list[Path] = field(default_factory=list)  # GraphML, or converted already
    tables: dict[str, list[tuple[Path, Header]]] = field(
        default_factory=lambda: {INTERSECTIONS: [], STREETS: []}
    )

    @property
    def files(self) -> list[Path]:
        return self.whole + [path for kind in self.tables.values() for path, _ in kind]


def holds_a_map(files: Sequence[Path]) -> bool:
    """Whether any of these gathered files starts as a map does, or as half of one."""
    return bool(_find(files).files)


def convert_map(files: Sequence[Path], out: Path, progress: Progress = silent) -> dict[str, Any]:
    """Write the map in these gathered files to `out`, in this process. Returns facts about it."""
    progress(0.0, "Reading the map")
    street_map, origin = _read(files, progress)
    save_map(out, street_map, origin)
    return {
        "format": origin.format,
        "intersections": len(street_map),
        "streets": len(street_map.streets),
        "connected": _connected(street_map),
        "degree": street_map.degree,
        "fingerprint": street_map.fingerprint,
        "credit": street_map.scenery.credit,
        "notes": street_map.scenery.notes,
        "moved": origin.moved,
        "dropped": origin.dropped,
        "changes": origin.changes[:MOST_CHANGES],
    }


def open_map(path: Path, progress: Progress = silent) -> StreetMap:
    """The map in a file, folder or archive. Any but a converted one is read in a child process."""
    if path.is_file() and is_stored_map(path):
        return read_stored(path)[0]
    with TemporaryDirectory(prefix="worldmaps-") as scratch:
        files = archives.gather([path], Path(scratch))
        out = Path(scratch, "map.safetensors")
        room = sandbox.allowance(files, GROWTH)
        sandbox.call(_convert_in_child, {"files": files, "out": out}, path.name, room, progress)
        return read_stored(out)[0]


def _convert_in_child(files: list[str], out: str, progress: Progress) -> None:
    save_map(Path(out), *_read([Path(file) for file in files], progress))


def _find(files: Sequence[Path]) -> _Found:
    found = _Found()
    for path in files:
        head = text.decode(first_bytes(path, HEAD_BYTES))
        if is_graphml(head) or is_stored_map(path):
            found.whole.append(path)
        elif header := find_header(head):
            found.tables[header.kind].append((path, header))
    return found


def _read(files: Sequence[Path], progress: Progress) -> tuple[StreetMap, Origin]:
    found = _find(files)
    _check_one_map(found, files)
    if not found.whole:
        listing = read_tables(found.tables[INTERSECTIONS][0], found.tables[STREETS][0])
    elif is_stored_map(found.whole[0]):
        return read_stored(found.whole[0])
    else:
        listing = read_graphml(found.whole[0])
    progress(0.6, "Giving the streets their directions")
    street_map, changes = assemble(listing)
    notes = street_map.scenery.notes + _doubts(street_map)
    changes.sort(key=lambda change: change["action"] != "dropped")  # the worse ones must be listed
    dropped = sum(change["action"] == "dropped" for change in changes)
    origin = Origin(
        format=listing.format,
        moved=len(changes) - dropped,
        dropped=dropped,
        changes=changes[:MOST_CHANGES],
    )
    return replace(street_map, scenery=replace(street_map.scenery, notes=notes)), origin


def _check_one_map(found: _Found, files: Sequence[Path]) -> None:
    counts = len(found.whole), len(found.tables[INTERSECTIONS]), len(found.tables[STREETS])
    if counts in ((1, 0, 0), (0, 1, 1)):
        return
    if sum(counts) > 1:
        raise WorldMapsError(
            f"{_named(found.files)} are not one map. Give one GraphML file, or one table of "
            "intersections and one of streets."
        )
    others = [path for path in files if path not in found.files]
    for path in others[:20]:
        if len(files) == 1 or path.suffix.lower() in (".csv", ".tsv", ".graphml"):
            sniff(path)  # names the cause for a web page, an empty file and the like
    if not found.files:
        raise WorldMapsError(
            f"There is no map in {_named(files)}. A map is a GraphML file, or two CSV files: "
            f"intersections with the columns {COLUMNS[INTERSECTIONS]}, and streets with "
            f"{COLUMNS[STREETS]}."
        )
    have, lack = (INTERSECTIONS, STREETS) if counts[1] else (STREETS, INTERSECTIONS)
    advice = f"They are not in {_named(others)}." if others else "Give both, as a folder or a zip."
    raise WorldMapsError(
        f"{_named(found.files)} holds a map's {have}. Its {lack} are needed too, in a CSV file "
        f"with the columns {COLUMNS[lack]}. {advice}"
    )


def _named(files: Sequence[Path]) -> str:
    more = f" and {len(files) - 4:,} more" if len(files) > 4 else ""
    return ", ".join(path.name for path in files[:4]) + more


def _connected(street_map: StreetMap) -> int:
    return len(street_map.largest_connected_part(np.ones(len(street_map), bool)))


def _doubts(street_map: StreetMap) -> list[str]:
    notes = []
    if (connected := _connected(street_map)) < len(street_map):
        notes.append(
            f"The largest part in which every intersection can reach every other has {connected:,} "
            f"of the {len(street_map):,}. Rides are drawn only between those that a route joins."
        )
    driver, turns = Driver(street_map), StreetWorld.max_length - FRAME
    if not (driver.has_pairs("train", turns) and driver.has_pairs("test", turns)):
        notes.append(
            "The map is too small to split its pairs of intersections into training and test "
            "pairs, which training and most analyses need."
        )
    return notes
