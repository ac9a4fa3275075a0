"""What surrounds the sequences in a text file: titles, a header, and other columns."""

import csv
import re
from dataclasses import dataclass
from itertools import pairwise, zip_longest
from statistics import mode

from worldmaps.worlds.base import World
from worldmaps.worlds.toys import ToyWorld

PADDING_WORDS = {
    "pad",
    "<pad>",
    "<eos>",
    "</s>",
    "nan",
    "na",
    "none",
    "null",
    "-1",
    "-100",
    "0",
    "--",
}
_WORD = re.compile(r"[^\W\d_]+\d*|\d+")
_COUNTER = re.compile(r"\D*(\d{1,4})")
_INDEXED = re.compile(r"""\s*"?(\d{1,8})[.:)"]?([\t;,| ])""")
_INDEX_HEADING = re.compile(r'"?(|id|index|n|no|game|walk|\w+_id)"?[\t;,|]', re.I)
_LEAST_RUN_TOGETHER = 4  # digits; fewer are likelier to be an id
_SHORT_TITLE = re.compile(r"\d+ [a-z]{4,}|[a-z]{4,} \w+", re.I)  # "1000 samples", "Model B2"
_FILLERS = {"pad", "pass", "pa", "nan"}
_NUMBERS_IN_A_DATE = 7
_MOST_OTHER_COLUMNS = 32  # on each side


class Vocabulary:
    def __init__(self, world: World) -> None:
        self._tokens = {token.lower() for token in world.tokens}
        self._toy = world if isinstance(world, ToyWorld) else None

    def appears_in(self, text: str) -> bool:
        """Whether `text` is at least half tokens, not counting numbers that are none."""
        if self._toy and not self._toy.parse(text)[1]:  # its moves have several spellings
            return True
        words = self._words(text)
        known = sum(word in self._tokens for word in words)
        return known > 0 and known >= sum(self._is_prose(word) for word in words)

    def is_heading(self, line: str) -> bool:
        """Prose, or columns that count up. A broken sequence is neither."""
        words = self._words(line)
        has_move = any(word in self._tokens and word.isalpha() for word in words[2:])
        if _counts_up(words) and not has_move:  # "0 1 N end" is a ride
            return True
        prose = sum(self._is_prose(word) for word in words)
        if not prose or words[0] in self._tokens:
            return False
        numbers = sum(word.isdigit() for word in words)
        if _SHORT_TITLE.fullmatch(line.strip(" \t,;")):
            return True
        spare = 0 if words[0].isdigit() else _NUMBERS_IN_A_DATE
        return not self.appears_in(line) and numbers < prose + spare

    def _words(self, text: str) -> list[str]:
        return [word for word in _WORD.findall(text.lower()) if word not in _FILLERS]

    def _is_prose(self, word: str) -> bool:
        return word not in self._tokens and not word.isdigit()


def _counts_up(words: list[str]) -> bool:
    """As in "0,1,2", which pandas writes, or "id,c1,c2,...", which would pass for squares."""
    counts = [int(found[1]) for word in words if (found := _COUNTER.fullmatch(word))]
    if not counts or counts != list(range(counts[0], counts[0] + len(counts))):
        return False
    return counts[0] == 0 if len(counts) < 3 else counts[0] <= 1


@dataclass(frozen=True)
class Columns:
    """The cells of a line that hold its sequence."""

    separator: str
    before: int
    after: int

    @property
    def note(self) -> str:
        return (
            f"Columns that hold no moves were skipped: {self.before} on the left and "
            f"{self.after} on the right."
        )

    def of(self, line: str) -> str:
        cells = _cells(line, self.separator)
        return " ".join(cells[self.before : len(cells) - self.after])


def toy_columns(lines: list[str], headings: list[str], world: ToyWorld) -> Columns | None:
    """A toy world's moves may be small numbers, as ids and scores are, so the layout must tell."""
    return _one_full_cell(lines, world) or _after_an_index(lines, headings, world)


def _one_full_cell(lines: list[str], world: ToyWorld) -> Columns | None:
    for separator in "\t;,|":
        table = [_cells(line, separator) for line in lines if separator in line]
        if 2 * len(table) <= len(lines) or not 1 < (width := mode(map(len, table))) <= 16:
            continue
        full = [
            place
            for place, column in enumerate(zip_longest(*table, fillvalue=""))
            if 2 * sum(_holds_several(cell, world) for cell in column) > len(column)
        ]
        if len(full) == 1:
            return Columns(separator, full[0], width - full[0] - 1)
    return None


def _holds_several(cell: str, world: ToyWorld) -> bool:
    tokens, problem = world.parse(cell)
    return not problem and len(tokens) >= (_LEAST_RUN_TOGETHER if cell.isdigit() else 2)


def _after_an_index(lines: list[str], headings: list[str], world: ToyWorld) -> Columns | None:
    found = [each for line in lines if (each := _INDEXED.match(line))]
    counts = [int(each[1]) for each in found]
    if len(counts) < max(2, len(lines)) or any(b != a + 1 for a, b in pairwise(counts)):
        return None
    named = any(map(_INDEX_HEADING.match, headings))
    no_moves = any(str(count) not in world.spellings for count in counts)
    return Columns(found[0][2], 1, 0) if named or no_moves else None


def possible_columns(lines: list[str], vocabulary: Vocabulary) -> list[Columns]:
    """For each separator, all but the outer columns that hold no tokens, as an id or a score."""
    found = []
    for separator in "\t;,| ":
        table = [_cells(line, separator) for line in lines]
        before = _foreign_columns(table, vocabulary, set())
        # Padding is no column: further down the file, a longer sequence may fill it.
        ends = [cells[before:][::-1] for cells in table]
        after = _foreign_columns(ends, vocabulary, PADDING_WORDS | {""})
        if before or after:
            found.append(Columns(separator, before, after))
        # Where intersections are called 1, 2, 3, an index passes for origins: try without it too.
        if _is_index([cells[before].strip() for cells in table if before < len(cells)]):
            found.append(Columns(separator, before + 1, after))
    return found


def _is_index(column: list[str]) -> bool:
    numbers = [int(cell) for cell in column if re.fullmatch(r"[0-9]{1,9}", cell)]
    return len(numbers) > 1 and 2 * len(numbers) > len(column) and numbers == sorted(set(numbers))


def _foreign_columns(table: list[list[str]], vocabulary: Vocabulary, fillers: set[str]) -> int:
    for place in range(_MOST_OTHER_COLUMNS):
        column = [cells[place].strip().lower() for cells in table if place < len(cells)]
        if 2 * sum(map(vocabulary.appears_in, column)) >= len(column) or fillers >= set(column):
            return place
    return 0


def _cells(line: str, separator: str) -> list[str]:
    if separator == " ":
        return line.split()
    return next(csv.reader([line], delimiter=separator), [])
