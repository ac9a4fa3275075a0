"""Sequences read from a text file, one a line."""

import codecs
import hashlib
import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from worldmaps.errors import WorldMapsError
from worldmaps.sequences import UNKNOWN, Sequences
from worldmaps.sources.base import Source
from worldmaps.worlds.base import World

MOST_BYTES = 256 * 2**20
MOST_LINES = 1_000_000
MOST_TOKENS = 512

_UTF16 = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_BLANK = ' \t\n,;"\x1a'  # what a spreadsheet leaves in an empty row


@dataclass(frozen=True)
class Recording(Source):
    """Every line that is not blank is a row of `sequences`, the malformed ones included."""

    sequences: Sequences
    problems: dict[int, str]  # what is wrong with each malformed line, by line number
    fingerprint: str


def read_recording(path: Path, world: World) -> Recording:
    data = _read_bytes(path)
    rows: list[list[int]] = []
    numbers: list[int] = []
    problems: dict[int, str] = {}
    for number, line in enumerate(_lines(data), start=1):
        if not line.strip(_BLANK):
            continue
        if len(rows) == MOST_LINES:
            raise WorldMapsError(f"{path} has more than the {MOST_LINES:,} lines that are allowed.")
        tokens, problem = world.parse(line)
        if len(tokens) > MOST_TOKENS:
            problem = f"it has {len(tokens):,} words, and at most {MOST_TOKENS} are allowed"
        if problem:
            problems[number] = problem
        rows.append([UNKNOWN] if problem else tokens)
        numbers.append(number)
    if not rows:
        raise WorldMapsError(f"{path} is empty.")
    if len(problems) == len(rows) and data[:1024].count(0) > 8 and not data.startswith(_UTF16):
        raise WorldMapsError(
            f"{path} is neither a text file (UTF-8, or UTF-16 with a byte order mark) nor a "
            "World Maps model (.safetensors). Other checkpoint formats are not supported."
        )
    if len(problems) == len(rows):
        raise WorldMapsError(
            f"No line of {path} is a sequence of the world {world.name}. "
            f"Line {numbers[0]}: {problems[numbers[0]]}. Is that the right world?"
        )
    sequences = Sequences.from_rows(rows, np.array(numbers))
    return Recording(sequences, problems, hashlib.sha256(data).hexdigest())


def _read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise WorldMapsError(f"Cannot read {path}: {error.strerror}.") from error
    if len(data) > MOST_BYTES:
        raise WorldMapsError(f"{path} is larger than the {MOST_BYTES >> 20} MB that are allowed.")
    return data


def _lines(data: bytes) -> io.StringIO:
    wide = data.startswith(_UTF16)
    # A bad byte spoils its own line and no other.
    text = data.decode("utf-16" if wide else "utf-8-sig", errors="replace")
    return io.StringIO(text, newline=None)
