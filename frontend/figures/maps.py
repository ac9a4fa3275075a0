"""A street run's two maps."""

from frontend.figures.viewpoint import Viewpoint
from frontend.run_view import RunView
from tasks import artifacts
from worldmaps.analyses.reconstruction import InferredMap
from worldmaps.exports.figures.drawings import Maps, Picture
from worldmaps.worlds.streets.street_map import StreetMap

PARAMETERS = ("view", "size", "right", "hide")
SIDES = {
    "source": ("The inferred map", "of its rides"),
    "true_rides": ("Control: true rides", "valid rides between the same places"),
    "corrupted_rides": (
        "Control: random errors",
        "true rides, with one random turn changed in as many as this source gets wrong",
    ),
}


def both(view: RunView, asked: Viewpoint) -> Picture:
    world = artifacts.load(view.done["world"])
    truth = StreetMap.unpack(world.details, world.arrays)
    inferred = InferredMap.unpack(artifacts.load(view.done["reconstruction"]), asked.right)
    title, rides = SIDES[asked.right]
    caption = (
        f"The right-hand map is built from {len(inferred.rides):,} {rides}. A false street leaves "
        "its corner in the direction that a ride named, then bends to where the ride needed to be. "
        "Counts are for the whole map. North is up."
    )
    maps = Maps(truth, inferred, title, asked.viewport, frozenset(asked.hidden))
    return Picture([[maps]], caption, [truth.scenery.credit])
