"""Othello on a plain list of 64 squares: 0 empty, 1 black, 2 white."""

WAYS = [(down, across) for down in (-1, 0, 1) for across in (-1, 0, 1) if down or across]
NAMES = [f"{column}{row}" for row in range(1, 9) for column in "abcdefgh"]
START = [{"d5": 1, "e4": 1, "d4": 2, "e5": 2}.get(name, 0) for name in NAMES]
# Black has no move after these eight, so white plays the ninth too.
WITH_A_PASS = "d3 c3 b3 b2 f5 a3 a1 c1 e3"


def flips(board, square, colour):
    found = []
    for down, across in WAYS if board[square] == 0 else ():
        row, column, run = square // 8 + down, square % 8 + across, []
        while 0 <= row < 8 and 0 <= column < 8 and board[8 * row + column] == 3 - colour:
            run.append(8 * row + column)
            row, column = row + down, column + across
        if 0 <= row < 8 and 0 <= column < 8 and board[8 * row + column] == colour:
            found += run
    return found


def next_turn(board, mover):
    """Who plays after `mover`, and where they may."""
    for colour in (3 - mover, mover):
        if legal := [NAMES[square] for square in range(64) if flips(board, square, colour)]:
            return colour, legal
    return mover, []


def replay(moves):
    """After each move: the board, who moved, and every square flipped so far."""
    board, mover, flipped = START.copy(), 2, set()
    for name in moves:
        mover, legal = next_turn(board, mover)
        assert name in legal
        turned = flips(board, NAMES.index(name), mover)
        flipped = flipped | set(turned)
        board = [mover if s in turned or NAMES[s] == name else disc for s, disc in enumerate(board)]
        yield board, mover, flipped
