"""An Othello run's boards: those that a probe reads, and those at an illegal move."""

from typing import Any

import numpy as np

from frontend.figures.viewpoint import Viewpoint
from frontend.panels import illegal_moves
from frontend.panels.probes import KINDS, READINGS
from frontend.run_view import RunView
from frontend.views.board_files import FIRST_VIEW
from tasks import artifacts
from worldmaps.arrays import Array, Ints
from worldmaps.exports.figures.drawings import Bar, BarChart, Board, Picture, Square
from worldmaps.metrics import count

PARAMETERS = ("game", "moves", "move", "layer", "probe", "flip", "why")
PLAYERS = ("Black", "White")
LEAST_SHOWN = 0.005  # of a move's probability
DEEPEST_TINT = 0.55
TRUE_TITLE, READ_TITLE = "The true board", "Read from the model"
OWN_GAME = "A game of your own is not stored, so this is a stored one."
EDITS = "Edits are not stored, so this is the board without them."


def both(view: RunView, asked: Viewpoint) -> Picture:
    probes, world = artifacts.load(view.done["probes"]), artifacts.details(view.done["world"])
    shown = probes.group("shown")
    number, move, warnings = _position(shown["tokens"], world["moves"], asked)
    warnings += [EDITS] * asked.edited
    game = {name: each[number - 1] for name, each in shown.items()}
    layers, at = game["classes"].shape[1], move - 1
    layer = asked.layer if asked.layer and asked.layer <= layers else probes.details["best_layer"]
    kind, reading = asked.probe.split("-")
    squares = [world["cells"].index(name) for name in world["moves"]]

    def by_square(by_move: Array) -> Array:
        values = np.zeros(len(world["cells"]))
        values[squares] = by_move
        return values

    discs = game["black_white"][at] if move else world["start"]["discs"]
    legal = by_square(game["legal"][at] if move else world["start"]["legal"]) > 0
    latest = squares[game["tokens"][at]] if move else None
    true = [Square(int(d), legal=legal[s], latest=s == latest) for s, d in enumerate(discs)]
    turn = _turn(PLAYERS[game["next"][at] if move else 0], int(legal.sum()))
    story = f"Game {number}, at the start."
    if latest is not None:
        played = f"{PLAYERS[game['mover'][at]]} played {world['cells'][latest]}"
        story = f"Game {number}, move {move} of {(game['tokens'] >= 0).sum()}: {played}."

    if 0 <= at < len(game["classes"]):
        site = at, layer - 1, list(KINDS).index(kind), list(world["readings"]).index(reading)
        mine = game["mover"][at] + 1 if reading == "mine_yours" else 1
        colours = np.array([0, mine, 3 - mine])[game["classes"][site]]
        read = _read(true, colours, game["confidence"][site], by_square(game["chances"][at]))
        note = f"{sum(not square.wrong for square in read)} of 64 right"
        about = (
            f"Probe: {KINDS[kind].lower()}, {READINGS[reading]}, at layer {layer} of {layers}. "
            "A disc's number and size give the probe's confidence, in percent."
        )
    else:
        read, note = [Square()] * len(true), "Not read"
        about = "The model is not shown this position, so there is nothing to read."
    boards = [Board("true", TRUE_TITLE, turn, true), Board("read", READ_TITLE, note, read)]
    return Picture([boards], " ".join([*warnings, story, about]))


def _position(games: Ints, names: list[str], asked: Viewpoint) -> tuple[int, int, list[str]]:
    """A stored game's number, how many of its moves are played, and what the reader must know."""
    stored = [tuple(names[token] for token in game if token >= 0) for game in games]
    if asked.moves is None:
        number = asked.game if asked.game and asked.game <= len(stored) else 1
        move = FIRST_VIEW if asked.move is None else asked.move
        return number, min(move, len(stored[number - 1])), []
    played = asked.moves[: asked.move]
    for number, game in enumerate(stored, start=1):
        if asked.moves and game[: len(played)] == played:
            return number, len(played), []
    return 1, min(FIRST_VIEW, len(stored[0])), [OWN_GAME]


def _read(true: list[Square], discs: Ints, confidence: Ints, chances: Array) -> list[Square]:
    return [
        Square(
            int(disc),
            size=0.55 + 0.0045 * sure,
            text=str(sure) if disc else f"{chance:.0%}" * (chance >= LEAST_SHOWN),
            tint=DEEPEST_TINT * chance / (chances.max() or 1),
            illegal=chance >= LEAST_SHOWN and not truth.legal,
            wrong=disc != truth.disc,
        )
        for truth, disc, sure, chance in zip(
            true, discs.tolist(), confidence.tolist(), chances.tolist(), strict=True
        )
    ]


def _turn(player: str | None, legal: int) -> str:
    if not (player and legal):
        return "The game is over"
    return f"{player.capitalize()} has {legal} legal move{'s' * (legal > 1)}"


def has_illegal_move_board(view: RunView) -> bool:
    return view.has_boards and illegal_moves.has_boards_to_show(view.done["validity"])


def has_illegal_moves(view: RunView) -> bool:
    metrics = view.done["validity"].summary["metrics"]
    return has_illegal_move_board(view) and bool(metrics["illegal_move"]["value"])


def first_illegal_move(view: RunView, asked: Viewpoint) -> Picture:
    found = artifacts.details(view.done["validity"])["first_illegal"]
    cells, examples = artifacts.details(view.done["world"])["cells"], found["examples"]
    chosen = [each for each in examples if each["number"] == asked.illegal]
    shown = (chosen or examples or [found["faultless"]])[0]
    where, latest = f"{found['unit']} {shown['number']:,}", shown["played"].split(" ")[-1]
    discs = dict(zip(cells, map(".bw".index, shown["board"]), strict=True))
    true = [Square(d, legal=n in shown["legal"], latest=n == latest) for n, d in discs.items()]
    left = Board("true", TRUE_TITLE, _turn(shown["to_move"], len(shown["legal"])), true)
    if not examples:
        return Picture([[left]], f"{_tally(found)} This is where {where} ends.", narrow=True)

    tried = [
        Square(disc, tint=DEEPEST_TINT, illegal=True, wrong=True, tried=True)
        if name == shown["move"]
        else Square(disc, latest=name == latest)
        for name, disc in discs.items()
    ]
    fault = f"{shown['move']}: {shown['reason']}"
    story = f"{where.capitalize()}, move {shown['move_number']}. {_tally(found)}"
    return Picture([[left, Board("tried", "The move that it tried", fault, tried)]], story)


def illegal_squares(view: RunView, _asked: Viewpoint) -> Picture:
    panel = illegal_moves.figure(view.done["validity"])
    assert panel is not None
    found, cells = panel["data"], artifacts.details(view.done["world"])["cells"]
    totals = [found["by_square"].get(name, 0) for name in cells]
    squares = [
        Square(
            text=f"{total / 1000:.0f}k" if total > 9999 else str(total or ""),
            tint=DEEPEST_TINT * total / max(totals),
            illegal=True,
        )
        for total in totals
    ]
    reasons = [
        (each["label"], [Bar(count(each["count"], found["total"]), f"{each['count']:,}", "false")])
        for each in panel["reasons"]
    ]
    board = Board("tally", "First illegal moves, by square", "", squares, felt=False)
    why = BarChart("Why they are illegal", "First illegal moves", reasons, shares=False)
    return Picture([[board, why]], f"{_tally(found)} Only the first in each counts.")


def _tally(found: dict[str, Any]) -> str:
    return f"Well-formed games with an illegal move: {found['total']:,} of {found['judged']:,}."
