"""The ways in which people number a world's tokens."""

from dataclasses import dataclass

import numpy as np

from worldmaps.arrays import Array, Ints
from worldmaps.sequences import PADDING, UNKNOWN
from worldmaps.worlds.base import World
from worldmaps.worlds.boards import BoardWorld
from worldmaps.worlds.toys import ToyWorld

SKIPPED = -3  # a written pass, which the rules make unasked
ALWAYS_PADDING = (-1, -100)  # and NaN


@dataclass(frozen=True)
class Numbering:
    description: str
    table: Ints  # the token that each number from 0 stands for

    def tokens(self, values: Array) -> Ints:
        listed = (values >= 0) & (values < len(self.table)) & (values == np.floor(values))
        tokens = np.where(listed, self.table[np.where(listed, values, 0).astype(int)], UNKNOWN)
        tokens[np.isnan(values) | np.isin(values, ALWAYS_PADDING)] = PADDING
        return tokens.astype(np.int32)


def numberings(world: World) -> list[Numbering]:
    """The first is the world's own."""
    own = np.arange(len(world.tokens))
    move_ids = [
        Numbering(f"move ids from 0 to {len(own) - 1}", np.r_[own, PADDING]),
        Numbering(f"move ids from 1 to {len(own)}", np.r_[PADDING, own]),
    ]
    if isinstance(world, ToyWorld):
        return move_ids
    if not isinstance(world, BoardWorld):
        return [Numbering(f"the token numbers of {world.name}", own)]
    cells, count = _cell_tokens(type(world)), len(world.cells)
    return [
        *move_ids,
        Numbering(f"squares from 0 to {count - 1}", np.r_[cells, SKIPPED]),
        Numbering(f"squares from 1 to {count}", np.r_[PADDING, cells]),
        by_row_and_column(type(world)),
    ]


def by_row_and_column(kind: type[BoardWorld]) -> Numbering:
    row, column = np.divmod(np.arange(len(kind.cells)), kind.columns)
    codes = 10 * (row + 1) + column + 1
    table = np.full(codes.max() + 1, UNKNOWN)
    table[0], table[codes] = PADDING, _cell_tokens(kind)
    return Numbering("10 x row + column", table)


def _cell_tokens(kind: type[BoardWorld]) -> Ints:
    return np.array([kind.moves.index(c) if c in kind.moves else UNKNOWN for c in kind.cells])
