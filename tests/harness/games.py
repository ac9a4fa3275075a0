"""Games from the plain engine, and writers of the files that people keep them in."""

import io
import random
import struct

import numpy as np

from tests.harness import othello as plain

PLAYABLE = [name for name in plain.NAMES if name not in ("d4", "e4", "d5", "e5")]
SHORTEST = "e6 f4 e3 f6 g5 d6 e7 f5 c5"  # black has every disc

# By the words of the note: the number of a move, and the padding.
NUMBERINGS = {
    "move ids from 1": (lambda move: PLAYABLE.index(move) + 1, 0),
    "move ids from 0": (PLAYABLE.index, 60),
    "move ids from 0 to": (PLAYABLE.index, -100),
    "squares from 0": (plain.NAMES.index, -1),
    "squares from 1": (lambda move: plain.NAMES.index(move) + 1, 0),
    "10 x row + column": (lambda move: 10 * int(move[1]) + "abcdefgh".index(move[0]) + 1, 0),
}


def random_game(seed, length=60):
    chooser, board, mover, moves = random.Random(seed), plain.START.copy(), 2, []
    while len(moves) < length:
        mover, legal = plain.next_turn(board, mover)
        if not legal:
            break
        moves.append(chooser.choice(legal))
        square = plain.NAMES.index(moves[-1])
        for each in (*plain.flips(board, square, mover), square):
            board[each] = mover
    return moves


def numbered(games, numbering):
    number, padding = NUMBERINGS[numbering]
    return np.array([[*map(number, game), *[padding] * (60 - len(game))] for game in games])


def as_npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def as_wthor(games):
    header = struct.pack("<4BIHH4B", 20, 25, 1, 31, len(games), 0, 2025, 8, 0, 22, 0)
    rows = numbered(games, "10 x row + column").tolist()
    return header + b"".join(struct.pack("<3H2B", 1, 2, 3, 32, 32) + bytes(row) for row in rows)


def as_pgn(games, tags='[Event "A [quoted] 1. name"]\n[Result "33-31"]\n', gap=" ", result=""):
    def turns(game):
        pairs = range(0, len(game), 2)
        return gap.join(f"{at // 2 + 1}. {' '.join(game[at : at + 2]).upper()}" for at in pairs)

    return "".join(f"{tags}{turns(game)} {result}\n\n" for game in games).encode()
