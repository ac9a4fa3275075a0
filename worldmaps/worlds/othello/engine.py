"""The rules of Othello on bitboards. Bit 8 x row + column stands for a square; a1 is bit 0."""

import numpy as np
from numba import njit

from worldmaps.arrays import Array, Ints
from worldmaps.randomness import uniform
from worldmaps.sequences import PADDING

# The columns of a state, all uint64. MOVER has just moved and NEXT is to move (0 black, 1 white):
# they are equal after a forced pass. FLIPPED marks every disc that has ever been turned over.
BLACK, WHITE, MOVER, NEXT, FLIPPED = range(5)
START = np.array([1 << 28 | 1 << 35, 1 << 27 | 1 << 36, 1, 0, 0], np.uint64)

# A move's number is its place among the 60 squares that start empty.
MOVE_SQUARES = np.array([square for square in range(64) if square not in (27, 28, 35, 36)])

_NONE, _ONE = np.uint64(0), np.uint64(1)
# A run of discs to flip never includes an edge column, unless it goes straight up or down.
_INNER, _ALL = np.uint64(0x7E7E7E7E7E7E7E7E), np.uint64(2**64 - 1)
_AXES = tuple((np.uint64(step), _ALL if step == 8 else _INNER) for step in (1, 7, 8, 9))


@njit(cache=True, nogil=True)
def _runs(seeds: np.uint64, theirs: np.uint64, step: np.uint64) -> tuple[np.uint64, np.uint64]:
    """The unbroken runs of their discs that start beside a seed, one way and the other."""
    up, down = seeds << step & theirs, seeds >> step & theirs
    for _ in range(5):
        up |= up << step & theirs
        down |= down >> step & theirs
    return up, down


@njit(cache=True, nogil=True)
def _open_squares(mine: np.uint64, theirs: np.uint64) -> np.uint64:
    squares = _NONE
    for step, mask in _AXES:
        up, down = _runs(mine, theirs & mask, step)
        squares |= up << step | down >> step
    return squares & ~(mine | theirs)


@njit(cache=True, nogil=True)
def _legal(state: Array) -> np.uint64:
    side = np.int64(state[NEXT])
    return _open_squares(state[side], state[1 - side])


@njit(cache=True, nogil=True)
def _play(state: Array, square: int) -> None:
    side = np.int64(state[NEXT])
    mine, theirs, disc = state[side], state[1 - side], _ONE << np.uint64(square)
    flips = _NONE
    for step, mask in _AXES:
        up, down = _runs(disc, theirs & mask, step)
        flips |= (up if up << step & mine else _NONE) | (down if down >> step & mine else _NONE)
    state[side], state[1 - side] = mine | flips | disc, theirs & ~flips
    state[FLIPPED] |= flips
    state[MOVER] = side
    state[NEXT] = 1 - side if _open_squares(state[1 - side], state[side]) else side


@njit(cache=True, nogil=True)
def legal_squares(states: Array) -> Array:
    """A bitboard for each state. It is empty only when the game is over."""
    boards = np.empty(len(states), np.uint64)
    for row in range(len(states)):
        boards[row] = _legal(states[row])
    return boards


@njit(cache=True, nogil=True)
def play(states: Array, squares: Ints) -> Array:
    """The states after one legal move each, with any forced pass made."""
    states = states.copy()
    for row in range(len(states)):
        _play(states[row], squares[row])
    return states


@njit(cache=True, nogil=True)
def random_games(keys: Array, length: int) -> tuple[Ints, Array]:
    """Uniformly random games: their move numbers, and the bits of the legal ones at each turn."""
    moves = np.full((len(keys), length), PADDING, np.int32)
    options = np.zeros((len(keys), length), np.uint64)
    choices = np.empty(60, np.int64)
    for game in range(len(keys)):
        state = START.copy()
        for turn in range(length):
            board, total = _legal(state), 0
            for move in range(60):
                is_legal = board >> np.uint64(MOVE_SQUARES[move]) & _ONE
                options[game, turn] |= is_legal << np.uint64(move)
                choices[total] = move
                total += 1 if is_legal else 0
            if total == 0:
                break
            moves[game, turn] = choices[int(uniform(keys[game], turn) * total)]
            _play(state, MOVE_SQUARES[moves[game, turn]])
    return moves, options


def squares_of(boards: Array) -> Array:
    """[..., 64] booleans from bitboards [...]."""
    return np.asarray(boards[..., None] >> np.arange(64, dtype=np.uint64) & _ONE, bool)


def boards_of(squares: Array) -> Array:
    """The inverse of `squares_of`."""
    return np.packbits(squares, axis=-1, bitorder="little").view("<u8")[..., 0]
