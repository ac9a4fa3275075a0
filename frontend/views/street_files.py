"""A street run's map: for the page, as a thumbnail, and as downloads."""

from dataclasses import asdict

import numpy as np
from django.http import Http404

from frontend.run_view import RunView
from frontend.thumbnails import street_thumbnail
from frontend.views.stored import compact_json, stored_file
from tasks import artifacts
from tasks.models import Stage
from worldmaps.analyses.reconstruction import LAYERS, InferredMap
from worldmaps.exports import street_files
from worldmaps.exports.curves import false_street_curves
from worldmaps.worlds.streets.rides import END, FIRST_INTERSECTION
from worldmaps.worlds.streets.street_map import StreetMap

Stages = dict[str, Stage]
BOTH = ("world", "reconstruction")


@stored_file("world", content_type="application/json")
def world_data(stages: Stages) -> bytes:
    truth = _truth(stages)
    names = truth.name_numbers[truth.streets[:, 0], truth.streets[:, 1]]
    return compact_json(
        ids=truth.identifiers,
        points=truth.points.round(6).tolist(),
        streets=np.column_stack([truth.streets, names]).tolist(),
        names=truth.names,
        scenery=asdict(truth.scenery) | {"notes": []},
    )


@stored_file(*BOTH, content_type="application/json")
def layer_data(stages: Stages, layer: str) -> bytes:
    truth, inferred = _truth(stages), _inferred(stages, layer)
    false = inferred.false_streets
    slots = false[:, 0], false[:, 1]
    shown, places = np.unique(inferred.needed_by[slots], return_inverse=True)
    used = inferred.is_true_street[truth.streets[:, 0], truth.streets[:, 1]]
    return compact_json(
        used=used.astype(int).tolist(),
        falseStreets=np.column_stack([false, places, inferred.needed_at[slots]]).tolist(),
        bends=false_street_curves(truth.points, false)[:, 1:3].round(5).tolist(),
        rides=[
            {
                "number": int(inferred.numbers[row]),
                "ends": (inferred.rides[row, :2] - FIRST_INTERSECTION).tolist(),
                "turns": "".join(
                    str(turn) for turn in inferred.rides[row].tolist() if 0 <= turn < END
                ),
                "fitted": int(inferred.fitted[row]),
            }
            for row in shown
        ],
    )


@stored_file(*BOTH, content_type="image/svg+xml")
def thumbnail(stages: Stages) -> bytes:
    return street_thumbnail(_truth(stages), _inferred(stages, "source")).encode()


@stored_file(*BOTH, content_type="application/geo+json", download=True)
def geojson(stages: Stages, layer: str) -> bytes:
    truth = _truth(stages)
    return street_files.geojson(truth, _inferred(stages, layer), _credit(truth, stages))


@stored_file(*BOTH, content_type="application/graphml+xml", download=True)
def graphml(stages: Stages, layer: str) -> bytes:
    truth = _truth(stages)
    return street_files.graphml(truth, _inferred(stages, layer), _credit(truth, stages))


def _truth(stages: Stages) -> StreetMap:
    result = artifacts.load(stages["world"])
    if "scenery" not in result.details:  # not a street world
        raise Http404
    return StreetMap.unpack(result.details, result.arrays)


def _inferred(stages: Stages, layer: str) -> InferredMap:
    if layer not in LAYERS:
        raise Http404
    return InferredMap.unpack(artifacts.load(stages["reconstruction"]), layer)


def _credit(truth: StreetMap, stages: Stages) -> str:
    source = RunView(stages["world"].run).source
    return ". ".join(filter(None, (truth.scenery.credit, source.credit if source else "")))
