"""Sequences read from a file. Its content decides the reader, never its name."""

import codecs
import hashlib
from dataclasses import dataclass
from pathlib import Path

from worldmaps.errors import WorldMapsError
from worldmaps.intake import limits, sniffing, text
from worldmaps.sequences import Sequences
from worldmaps.sources.base import Source
from worldmaps.sources.readers import lines, npy, pgn, wthor
from worldmaps.sources.readers.rows import Rows, WrongWorldError
from worldmaps.worlds.base import World

_UTF16 = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


@dataclass(frozen=True)
class Recording(Source):
    """Every sequence in the file is a row of `sequences`, the malformed ones included."""

    sequences: Sequences
    problems: dict[int, str]  # what is wrong with each malformed one, by its number
    fingerprint: str
    notes: tuple[str, ...] = ()  # what was skipped or worked out, the doubts included
    doubts: tuple[str, ...] = ()
    unit: str = "line"  # what the numbers count: "line", "game" or "row"


def read_recording(path: Path, world: World, *, name: str | None = None) -> Recording:
    """Text, PGN, WTHOR or .npy. Messages call the file `name`."""
    rows = read_rows(path, world, name or path.name)
    with path.open("rb") as file:
        fingerprint = hashlib.file_digest(file, "sha256").hexdigest()
    notes, doubts = (*rows.notes, *rows.doubts), tuple(rows.doubts)
    return Recording(rows.sequences(), rows.problems, fingerprint, notes, doubts, rows.unit)


def read_rows(path: Path, world: World, name: str, wanted: int | None = None) -> Rows:
    """With `wanted`, reading stops soon after that many."""
    head, rows = _checked_head(path, name), Rows(world, name, wanted)
    if npy.is_npy(head):
        limits.BYTES.check(path.stat().st_size, f"{name} takes")
        npy.read_npy(path, rows)
    else:
        limits.TEXT_BYTES.check(path.stat().st_size, f"{name} takes")
        if wthor.is_wthor(head):
            wthor.read_wthor(text.read_bytes(path), rows)
        elif pgn.is_pgn(content := text.decode(text.read_bytes(path))):
            pgn.read_pgn(content, rows)
        else:
            lines.read_lines(lines.numbered_lines(content), rows)
    if not rows.count:
        raise WorldMapsError(f"{name} is empty: it holds no sequence.")
    if len(rows.problems) == rows.count:
        if rows.unit == "line" and head.count(0) > 8 and not head.startswith(_UTF16):
            raise WorldMapsError(
                f"{name} is neither a text file (UTF-8, or UTF-16 with a byte order mark), "
                "a WTHOR file nor a .npy array."
            )
        number, problem = next(iter(rows.problems.items()))
        raise WrongWorldError(
            f"No {rows.unit} of {name} is a sequence of the world {world.name}. "
            f"{rows.unit.capitalize()} {number}: {problem}. Is that the right world?",
            f"in {rows.unit} {number}, {problem}",
        )
    return rows


def _checked_head(path: Path, name: str) -> bytes:
    try:
        container, head = sniffing.sniff(path), sniffing.first_bytes(path)
    except WorldMapsError as error:  # these know only the name that the file is stored under
        raise WorldMapsError(str(error).replace(path.name, name, 1)) from error
    if container in sniffing.CHECKPOINTS:
        raise WorldMapsError(
            f"{name} is a checkpoint or a pickle, not a file of sequences. "
            "Those are text, PGN, WTHOR or .npy."
        )
    if container in sniffing.ARCHIVES:
        raise WorldMapsError(f"{name} is an archive or a workbook. Unpack it, or save it as CSV.")
    return head
