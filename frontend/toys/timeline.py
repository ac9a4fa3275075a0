"""The axis of moves that runs under each toy world's picture."""

from frontend.toys.moment import Moment
from worldmaps.exports.diagrams import WIDTH, Shape, Stroke, Text

LEFT, RIGHT = 42, WIDTH - 14
AXIS_HEIGHT = 22


def x_of(moment: Moment, move: float) -> float:
    return LEFT + (RIGHT - LEFT) * move / (moment.last + 1)


def axis(moment: Moment, bottom: float) -> list[Shape]:
    """Ticks below `bottom`, and a line through the position shown."""
    length = moment.last + 1
    every = next(step for step in (1, 2, 5, 10, 20, 50, 100, 200, length) if 7 * step >= length)
    shapes: list[Shape] = []
    for move in range(0, length + 1, every):
        x = x_of(moment, move)
        shapes += [Stroke([(x, bottom + 1), (x, bottom + 5)], "rule", 1)]
        shapes += [Text(x, bottom + 14, str(move))]
    x = x_of(moment, moment.move)
    return [*shapes, Stroke([(x, 1), (x, bottom + 5)], "chosen", 1.5)]
