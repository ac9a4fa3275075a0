"""What map would make these rides possible?

The method is that of Vafa et al. (2024, arXiv 2406.03689): take the rides in order, follow true
streets as far as they go, and add a nearby false street wherever a ride needs one.
"""

from dataclasses import dataclass, fields

import numpy as np
from pydantic import Field

from worldmaps.analyses.base import MOST_SEQUENCES, Analysis, Job, Settings
from worldmaps.analyses.inputs import sequences_of
from worldmaps.analyses.reconstruction_kernel import EMPTY, Canvas, add_rides
from worldmaps.analyses.result import Result
from worldmaps.arrays import Array, Bools, Ints
from worldmaps.metrics import Metric, count
from worldmaps.progress import Progress, part, silent
from worldmaps.randomness import Stream
from worldmaps.sequences import Sequences, batches
from worldmaps.worlds.base import Outcome
from worldmaps.worlds.replay import judge, well_formed
from worldmaps.worlds.streets.geometry import DIRECTIONS, METRES_PER_MILE, chord, unit_vectors
from worldmaps.worlds.streets.rides import END, FIRST_INTERSECTION, FRAME
from worldmaps.worlds.streets.world import StreetWorld

# The maps in a result: the source's own, then its two controls.
LAYERS = ("source", "true_rides", "corrupted_rides")


class ReconstructionSettings(Settings):
    rides: int = Field(
        6400,
        ge=1,
        le=MOST_SEQUENCES,
        title="Rides",
        description="How many to build the map from, taken in order.",
    )
    degree: int = Field(
        4,
        ge=1,
        le=8,
        title="Degree",
        description="The most streets that may leave one intersection.",
    )
    radius: float = Field(
        0.5,
        ge=0.01,
        le=25,
        title="Radius, in miles",
        description="The longest false street that may be added.",
    )

    @property
    def samples_needed(self) -> int:
        return self.rides


@dataclass(frozen=True)
class InferredMap:
    """Intersections are ranks, and `needed_by` is a row of `rides`."""

    targets: Ints  # [intersections, 8]: where each slot leads, or EMPTY
    needed_by: Ints  # [intersections, 8]: the ride that added a false street; else EMPTY
    needed_at: Ints  # [intersections, 8]: at which of its turns, from 0
    rides: Ints  # [rides, positions]: tokens
    numbers: Ints  # [rides]: each one's line in the file, or place among the samples
    fitted: Ints  # [rides]: turns that found a street

    @property
    def failed(self) -> Bools:
        return np.asarray(self.fitted < Sequences(self.rides).lengths - FRAME)

    @property
    def false_streets(self) -> Ints:
        """[streets, 3]: origin, direction, target."""
        origins, directions = np.nonzero(self.needed_by != EMPTY)
        return np.stack([origins, directions, self.targets[origins, directions]], axis=1)

    @property
    def is_true_street(self) -> Bools:
        """[intersections, 8]: the true streets that some ride used."""
        return np.asarray((self.targets != EMPTY) & (self.needed_by == EMPTY))

    def metrics(self) -> dict[str, Metric]:
        totals = {
            "rides": len(self.rides),
            "failed_rides": self.failed.sum(),
            "true_streets": self.is_true_street.sum(),
            "false_streets": len(self.false_streets),
        }
        return {name: count(total, len(self.rides)) for name, total in totals.items()}

    def pack(self, layer: str) -> dict[str, Array]:
        return {f"{layer}/{field.name}": getattr(self, field.name) for field in fields(self)}

    @classmethod
    def unpack(cls, result: Result, layer: str) -> "InferredMap":
        return cls(**result.group(layer))


def usable(world: StreetWorld, rides: Sequences) -> Bools:
    """Whether each ride is well formed, takes a turn, and says `end`."""
    ends = (rides.tokens == END).any(axis=1)
    return np.asarray(well_formed(world, rides) & ends & (rides.lengths > FRAME))


def reconstruct(
    world: StreetWorld,
    rides: Sequences,
    settings: ReconstructionSettings,
    progress: Progress = silent,
) -> InferredMap:
    """Build the map that `rides`, all of them usable, imply."""
    tokens = rides.widened(FRAME + 1).tokens.astype(np.int32)
    canvas, vectors = Canvas.blank(len(world.map)), unit_vectors(world.map.points)
    counts, fitted = rides.lengths - FRAME, np.zeros(len(rides), np.int32)
    for batch in batches(len(rides), 400):
        progress(batch.start / len(rides), f"Fitted {batch.start:,} of {len(rides):,} rides")
        fitted[batch] = add_rides(
            canvas,
            world.map.targets,
            vectors,
            chord(settings.radius),
            settings.degree,
            tokens[batch, :2] - FIRST_INTERSECTION,
            tokens[batch, 2:].copy(),
            counts[batch],
            batch.start,
        )
    return InferredMap(
        canvas.targets, canvas.needed_by, canvas.needed_at, tokens, rides.numbers, fitted
    )


def mended(world: StreetWorld, rides: Sequences, wrong: Bools, stream: Stream) -> Sequences:
    """The first control: valid rides as like the source's as can be.

    Its valid rides stay. Each wrong one becomes the shortest route between the same ends, or
    a fresh true ride where no route joins them.
    """
    tokens = rides.widened(world.max_length).tokens.copy()
    width, rows = tokens.shape[1], np.flatnonzero(wrong)
    origins, destinations = (tokens[rows, :2] - FIRST_INTERSECTION).T
    tokens[rows] = world.driver.routes(origins, destinations, rows, stream, width - FRAME).tokens
    rows = np.flatnonzero(~usable(world, Sequences(tokens)))
    tokens[rows] = world.sample(rows, stream.child("fresh"), "shortest", "test", width).tokens
    return Sequences(tokens, rides.numbers).trimmed()


def corrupted(rides: Sequences, how_many: int, stream: Stream) -> Sequences:
    """The second control: in `how_many` rides, one random turn becomes another direction."""
    tokens = rides.tokens.copy()
    rows = np.argsort(stream.uniform(np.arange(len(rides))))[:how_many]
    places = 2 + stream.integers(rides.lengths[rows] - FRAME, rows, step=1)
    tokens[rows, places] = (tokens[rows, places] + 1 + stream.integers(7, rows, step=2)) % 8
    return Sequences(tokens, rides.numbers)


def _run(job: Job[ReconstructionSettings]) -> Result:
    world, settings, stream = job.world, job.settings, Stream(job.seed, "reconstruction")
    assert isinstance(world, StreetWorld)
    job.progress(0.0, "Choosing rides")
    offered = sequences_of(job.inputs["sequences"], settings.rides)
    rows = np.flatnonzero(usable(world, offered))[: settings.rides]
    considered = rows[-1] + 1 if len(rows) == settings.rides else len(offered)
    rides = Sequences(offered.tokens[rows], offered.numbers[rows]).trimmed()

    wrong = judge(world, rides).outcomes != Outcome.VALID
    true_rides = mended(world, rides, wrong, stream.child("mended"))
    corrupted_rides = corrupted(true_rides, int(wrong.sum()), stream.child("corrupted"))
    labels = (None, "Control: true rides", "Control: rides with random errors")
    maps = {
        layer: reconstruct(world, each, settings, part(job.progress, i / 3, (i + 1) / 3, labels[i]))
        for i, (layer, each) in enumerate(
            zip(LAYERS, (rides, true_rides, corrupted_rides), strict=True)
        )
    }

    skipped, ids = int(considered) - len(rides), world.map.identifiers
    notes, own_degree = [], world.map.degree
    if skipped:
        why = "malformed, with no turn, or with no 'end'"
        notes.append(f"Left out of the map: {skipped:,} of {considered:,} rides ({why}).")
    if settings.degree < own_degree:
        notes.append(
            f"The degree is {settings.degree}, and up to {own_degree} streets leave a corner of "
            "this map, so even valid rides may need false streets."
        )
    miles = world.map.block_metres / METRES_PER_MILE
    if settings.radius < miles:
        notes.append(
            f"The radius is {settings.radius:g} miles, and half of this map's streets are "
            f"{miles:,.2f} miles or longer, so rides may fail for want of a corner within reach."
        )
    return Result(
        metrics=maps["source"].metrics()
        | {
            "wrong_rides": count(wrong.sum(), len(rides)),
            "skipped_rides": count(skipped, considered),
        },
        controls={layer: maps[layer].metrics() for layer in LAYERS[1:]},
        notes=notes,
        details={
            "streets": [
                {"from": ids[origin], "direction": DIRECTIONS[direction], "to": ids[target]}
                for origin, direction, target in maps["source"].false_streets
            ]
        },
        arrays={name: array for layer in LAYERS for name, array in maps[layer].pack(layer).items()},
    )


RECONSTRUCTION = Analysis(
    "reconstruction",
    "Reconstruct the map",
    1,
    ReconstructionSettings,
    _run,
    inputs=("sequences",),
    world_kind=StreetWorld,
)
