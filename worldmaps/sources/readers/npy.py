"""NumPy's .npy: a sequence a row, as numbers or strings. Nothing is ever unpickled."""

import math
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.lib import format as npy_format

from worldmaps.arrays import Array
from worldmaps.errors import WorldMapsError
from worldmaps.intake import limits
from worldmaps.intake.sniffing import cut_off
from worldmaps.sequences import batches
from worldmaps.sources.readers.lines import read_lines
from worldmaps.sources.readers.numbers import MOST_COLUMNS, Block, read_numbers
from worldmaps.sources.readers.rows import BLOCK, MOST_CHARACTERS, Rows, most_tokens


def is_npy(head: bytes) -> bool:
    return head.startswith(npy_format.MAGIC_PREFIX)


def read_npy(path: Path, rows: Rows) -> None:
    rows.unit = "row"
    array = _mapped(path, rows.name)
    if array.dtype.kind in "SU":
        table = array.reshape(len(array), -1)
        if array.ndim == 1 and len(array) <= most_tokens(rows.world) and _single_words(table, rows):
            table = table.T
        if table.shape[1] * table.itemsize > 4 * MOST_CHARACTERS:
            raise WorldMapsError(f"A row of {rows.name} is over {MOST_CHARACTERS:,} characters.")
        _check_rows(table, rows.name)
        read_lines(enumerate(map(_text, table), 1), rows)
        return
    table = np.atleast_2d(array)
    if table.shape[1] > MOST_COLUMNS:
        raise WorldMapsError(
            f"{rows.name} has {table.shape[1]:,} numbers a row, and at most {MOST_COLUMNS:,} are "
            "allowed. Save one sequence a row."
        )
    _check_rows(table, rows.name)
    read_numbers(_blocks(table), rows)


def _mapped(path: Path, name: str) -> Array:
    """The array, left on disk. Its header is believed only if the file's size bears it out."""
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        try:
            old = npy_format.read_magic(file) == (1, 0)
            read = npy_format.read_array_header_1_0 if old else npy_format.read_array_header_2_0
            shape, by_column, dtype = read(file)
        except Exception as error:  # it parses Python literals, which fails in many ways
            raise cut_off(name) from error
        start = file.tell()
    if dtype.hasobject:
        raise WorldMapsError(
            f"{name} holds pickled Python objects, which are never loaded. "
            "Pad the sequences to one length with -1, and save them as integers."
        )
    if dtype.kind not in "iufSU" or len(shape) not in (1, 2):
        raise WorldMapsError(
            f"{name} holds {str(dtype)[:40]} in {len(shape)} dimensions. "
            "Sequences are numbers or strings, in one dimension or two."
        )
    promised, held = math.prod(shape) * dtype.itemsize, path.stat().st_size - start
    if promised == 0:
        raise WorldMapsError(f"{name} is empty.")
    if promised != held or min(shape) < 0:
        raise WorldMapsError(
            f"{name} is cut off or damaged: its header promises {promised:,} bytes, "
            f"and {held:,} follow."
        )
    flat = np.asarray(np.memmap(path, dtype, "r", start))
    return flat.reshape(tuple(map(int, shape)), order="F" if by_column else "C")


def _check_rows(table: Array, name: str) -> None:
    limits.LINES.check(len(table), f"{name} has")


def _blocks(table: Array) -> Iterator[Block]:
    for batch in batches(len(table), BLOCK):
        with np.errstate(all="ignore"):
            values = table[batch].astype(np.float64) + 0  # the sum quiets signalling NaNs
        yield values, np.arange(batch.start, batch.stop) + 1


def _text(cells: Array) -> str:
    """Decoded here, because NumPy fails on a code point that does not exist."""
    wide = cells.dtype.kind == "U"
    data = cells.astype(cells.dtype.newbyteorder("<")).tobytes()
    pieces = (data[at : at + cells.itemsize] for at in range(0, len(data), cells.itemsize))
    words = (piece.decode("utf-32-le" if wide else "utf-8", "replace") for piece in pieces)
    return "\t".join(word.rstrip("\0") for word in words).replace("\n", " ").replace("\r", " ")


def _single_words(column: Array, rows: Rows) -> bool:
    """Whether a list of strings is one sequence, and not a sequence each."""
    tokens = {token.lower() for token in rows.world.tokens}
    if column.itemsize > MOST_CHARACTERS:
        return False
    words = [word for cell in column if (word := _text(cell).strip().lower())]
    return 2 * sum(word in tokens or word.isdigit() for word in words) > len(words)
