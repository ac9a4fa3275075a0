"""A toy world's picture: at one position for the page, and as a thumbnail."""

from typing import Any

from django.template.loader import render_to_string
from django.urls import path

from frontend.toys.moment import Moment
from frontend.toys.scenes import scene_of
from frontend.views.stored import stored_file
from tasks.models import Stage
from worldmaps.exports.diagrams import WIDTH, Text, as_svg

Stages = dict[str, Stage]
BOTH = ("world", "allowed")
THUMBNAIL_HEIGHT = 640  # in a diagram's units


def position_context(stages: Stages, game: int | None, move: int | None) -> dict[str, Any]:
    scene, moment = scene_of(stages["world"].run), Moment.of(stages, game, move)
    return {"moment": moment, "diagrams": scene.diagrams(moment), "story": scene.story(moment)}


@stored_file(*BOTH, content_type="text/html; charset=utf-8")
def position(stages: Stages, game: int, move: int | None = None) -> bytes:
    context = position_context(stages, game, move)
    return render_to_string("frontend/toys/position.html", context).encode()


@stored_file(*BOTH, content_type="image/svg+xml")
def thumbnail(stages: Stages) -> bytes:
    sides = []
    for side, diagram in enumerate(position_context(stages, None, None)["diagrams"]):
        drawn = [
            (pane.height, shapes)
            for pane in diagram.panes
            if (shapes := [each for each in pane.shapes if not isinstance(each, Text)])
        ]
        gap = 30
        y = (THUMBNAIL_HEIGHT - sum(height + gap for height, _ in drawn) + gap) / 2
        for height, shapes in drawn:
            sides.append({"x": 30 + side * (WIDTH + 40), "y": round(y), "svg": as_svg(shapes)})
            y += height + gap
    return render_to_string("frontend/toys/thumbnail.svg", {"panes": sides}).encode()


urlpatterns = [
    path("page/allowed/<int:game>.html", position, name="toy-position"),
    path("page/allowed/<int:game>/<int:move>.html", position),
]
