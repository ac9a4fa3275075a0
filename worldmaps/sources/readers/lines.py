"""Text with a sequence a line, in words or numbers, as people and spreadsheets save it."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice

import numpy as np

from worldmaps.arrays import Array
from worldmaps.sources.readers.layout import (
    PADDING_WORDS,
    Vocabulary,
    possible_columns,
    toy_columns,
)
from worldmaps.sources.readers.numbers import MOST_COLUMNS, Block, read_numbers
from worldmaps.sources.readers.rows import BLOCK, MOST_CHARACTERS, Rows, quoted
from worldmaps.worlds.base import World
from worldmaps.worlds.toys import ToyWorld

Line = tuple[int, str]
MOST_HEADINGS = 10
_SAMPLE = 100  # lines that settle the layout

_LINE = re.compile(r"[^\n]+")
_CELL = re.compile(r"""[^\s,;|"'\[\]()]+""")
_CONTENT = re.compile(r"""[^\s,;|"'\[\]\x1a]""")  # more than a spreadsheet leaves in an empty row
# A spreadsheet's error, such as #N/A, is a spoilt sequence and no comment.
_COMMENT = re.compile(r"""[\s"]*(#(?!N/A|[A-Z/0]+[!?])|//|%|```|(?i:sep=).?"?$)""")
_WHOLE_NUMBER = re.compile(r"(?<=\d)\.0+\b")  # as pandas writes ids in a column with a gap
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\x1a"))  # as where two files were joined
_MISSING = {"<pad>", "pad", "na", "<na>", "none", "null"}


def numbered_lines(text: str) -> Iterator[Line]:
    """The lines that are not empty, with no second copy of the text."""
    number, at = 1, 0
    for line in _LINE.finditer(text):
        number += line.start() - at
        at = line.end()
        yield number, text[line.start() : min(at, line.start() + MOST_CHARACTERS + 1)]


def read_lines(lines: Iterable[Line], rows: Rows) -> None:
    world, vocabulary = rows.world, Vocabulary(rows.world)
    content = _content(lines, rows)
    head = list(islice(content, _SAMPLE))
    headings: list[str] = []
    # The last line is never a heading: a file of prose should fail, with its reason.
    while len(head) > 1 and len(headings) < MOST_HEADINGS and vocabulary.is_heading(head[0][1]):
        if not world.parse(head[0][1])[1]:
            break
        number, line = head.pop(0)
        headings.append(line)
        unit = rows.unit.capitalize()
        rows.notes.append(f"{unit} {number}, {quoted(line)}, was skipped as a title or header.")
    sample = [line for _, line in head if len(line) <= MOST_CHARACTERS]
    # Files that were joined repeat their header.
    body = chain(head[:1], (each for each in chain(head[1:], content) if each[1] not in headings))

    select: Callable[[str], str] = str
    plain = toy_columns(sample, headings, world) if isinstance(world, ToyWorld) else None
    if plain and _mostly_readable([plain.of(line) for line in sample], world):
        select = plain.of
        rows.notes.append(plain.note)
    elif not _mostly_readable(sample, world):
        if 2 * sum(map(_is_numbers, sample)) > len(sample):
            labelled = all(_numbers(line)[-1] == np.inf for line in sample)
            rows.notes += ["The last column was skipped, as a label."] * labelled
            read_numbers(_blocks(body, labelled), rows)
            return
        for columns in possible_columns(sample, vocabulary):
            if _mostly_readable([columns.of(line) for line in sample], world):
                select = columns.of
                rows.notes.append(columns.note)
                break
    for number, line in body:
        if len(line) > MOST_CHARACTERS:
            rows.add(number, [], f"it is over {MOST_CHARACTERS:,} characters long")
        else:
            rows.add(number, *_parse(select(line), world))
        if rows.full:
            return


def _content(lines: Iterable[Line], rows: Rows) -> Iterator[Line]:
    noted = False
    for number, line in lines:
        if len(line) > MOST_CHARACTERS:
            yield number, line
        elif not _COMMENT.match(line):
            line = line.translate(_INVISIBLE) if "\x1a" in line or not line.isascii() else line
            if _CONTENT.search(line):
                yield number, line.partition(" #")[0]
        elif not noted and "sep=" not in line.lower():
            noted = True
            rows.notes.append(f"Comments were skipped, the first at {rows.unit} {number}.")


def _parse(line: str, world: World) -> tuple[list[int], str | None]:
    tokens, problem = world.parse(line)
    if problem:  # only now, since a map may have an intersection called 0
        written = _CELL.findall(line)
        words = _CELL.findall(_WHOLE_NUMBER.sub("", line).replace("<|endoftext|>", " pad "))
        while words and words[-1].lower() in PADDING_WORDS:
            words.pop()
        while [word.lower() for word in words[-2:]] == ["end", "end"]:
            words.pop()
        if words and words != written:
            return world.parse(" ".join(words))
    return tokens, problem


def _mostly_readable(lines: list[str], world: World) -> bool:
    return 2 * sum(_parse(line, world)[1] is None for line in lines) > len(lines)


def _is_numbers(line: str) -> bool:
    """Its first and last cells may be labels."""
    values = _numbers(line)
    numbers, labels = np.isfinite(values).sum(), np.isinf(values).sum()
    return bool(numbers > 2 * labels and not np.isinf(values[1:-1]).any())


def _numbers(line: str) -> list[float]:
    """A word that is no number becomes infinity, which stands for no move."""
    words = _CELL.findall(line)
    if not 0 < len(words) <= MOST_COLUMNS or len(line) > MOST_CHARACTERS:
        return [np.inf]
    try:
        return list(map(float, words))
    except ValueError:
        return list(map(_number, words))


def _number(word: str) -> float:
    try:
        return float(word)
    except ValueError:
        return np.nan if word.lower() in _MISSING else np.inf


def _blocks(lines: Iterator[Line], labelled: bool) -> Iterator[Block]:
    def row_of(line: str) -> Array:
        row = _numbers(line)
        return np.array(row[:-1] if labelled and row[1:] and row[-1] == np.inf else row)

    while block := {number: row_of(line) for number, line in islice(lines, BLOCK)}:
        values = np.full((len(block), max(2, *map(len, block.values()))), np.nan)
        for target, row in zip(values, block.values(), strict=True):
            target[: len(row)] = row
        yield values, np.array(list(block))
