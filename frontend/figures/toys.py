"""A toy world's rules beside what the source allows."""

from frontend.figures.viewpoint import Viewpoint
from frontend.run_view import RunView
from frontend.toys.moment import Moment
from frontend.toys.scenes import scene_of
from worldmaps.exports.figures.drawings import Picture

PARAMETERS = ("game", "move")


def both(view: RunView, asked: Viewpoint) -> Picture:
    scene, moment = scene_of(view.run), Moment.of(view.done, asked.game, asked.move)
    return Picture([scene.diagrams(moment)], f"{scene.story(moment)} {moment.method}")
