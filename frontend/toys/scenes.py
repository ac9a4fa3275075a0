"""Which picture each toy world gets."""

from collections.abc import Callable
from dataclasses import dataclass

from frontend.toys import connect4, lattice
from frontend.toys.moment import Moment
from tasks.catalog import world_of
from tasks.models import Run
from worldmaps.exports.diagrams import Diagram
from worldmaps.worlds.base import World
from worldmaps.worlds.connect4 import Connect4
from worldmaps.worlds.lattice import Lattice


@dataclass(frozen=True)
class Scene:
    diagrams: Callable[[Moment], list[Diagram]]  # the truth, then the source
    story: Callable[[Moment], str]


SCENES: dict[type[World], Scene] = {
    Lattice: Scene(lattice.diagrams, lattice.story),
    Connect4: Scene(connect4.diagrams, connect4.story),
}


def scene_of(run: Run) -> Scene:
    world = world_of(run)
    assert world is not None
    return SCENES[world.kind]
