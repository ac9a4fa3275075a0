"""Tournament games from the WTHOR base, and the intervention benchmark of Li et al. (2022)."""

import numpy as np

from worldmaps.arrays import Ints
from worldmaps.datasets.downloads import fetch
from worldmaps.datasets.plain_pickle import read_plain_pickle
from worldmaps.sequences import PADDING, Sequences
from worldmaps.worlds.cells import Cases
from worldmaps.worlds.othello.engine import MOVE_SQUARES

_WTHOR_HEADER_BYTES = 16
# A move is 10 x row + column, both from 1; zeros fill out a short game.
_WTHOR_GAME = np.dtype([("people", "<u2", 3), ("scores", "u1", 2), ("moves", "u1", 60)])


def tournament_games() -> Sequences:
    data = fetch("othello/WTH_2025.wtb").read_bytes()
    codes = np.frombuffer(data, _WTHOR_GAME, offset=_WTHOR_HEADER_BYTES)["moves"].astype(np.int32)
    squares = 8 * (codes // 10 - 1) + codes % 10 - 1
    return Sequences(np.where(codes > 0, _move_numbers(squares), PADDING))


def intervention_benchmark() -> Cases:
    cases = read_plain_pickle(fetch("othello/intervention_benchmark.pkl"))
    prefixes = Sequences.from_rows([_move_numbers(case["history"]).tolist() for case in cases])
    return Cases(prefixes, np.array([case["pos_int"] for case in cases]))


def _move_numbers(squares: Ints) -> Ints:
    return np.searchsorted(MOVE_SQUARES, squares).astype(np.int32)
