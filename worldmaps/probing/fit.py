"""Fit a probe at every site, holding only a bounded lot of activations at a time."""

import math
from contextlib import suppress
from dataclasses import dataclass

import torch
from torch import Tensor

from worldmaps.networks.inspectable import Inspectable
from worldmaps.probing.probe import BATCH, Fitting, Probe, shape_of
from worldmaps.probing.sites import Site, positions_of
from worldmaps.progress import Progress, part
from worldmaps.randomness import Stream
from worldmaps.sequences import Sequences, batches
from worldmaps.worlds.cells import CellWorld

LOT_BYTES = 2**30
PASSES = 2
LEAST_STEPS = 200  # few sequences get more passes


@dataclass(frozen=True)
class Fitted:
    probes: dict[Site, Probe]
    covariances: dict[Site, Tensor]
    commonest: Tensor  # [readings, cells]


def fit_probes(
    model: Inspectable,
    twin: Inspectable,
    world: CellWorld,
    sequences: Sequences,
    stream: Stream,
    progress: Progress,
) -> Fitted:
    shape, length = shape_of(world), min(sequences.tokens.shape[1], model.context)
    first = next(positions_of(model, twin, world, sequences[:1]))
    row_bytes = 4 * sum(features.shape[1] for features in first.features.values())
    lots = math.ceil(len(sequences) * length * row_bytes / LOT_BYTES)
    passes = max(PASSES, math.ceil(LEAST_STEPS / math.ceil(len(sequences) * length / BATCH)))
    fittings: dict[Site, Fitting] = {}
    counts = first.labels.new_zeros(shape, dtype=torch.int64)
    for lot in batches(len(sequences), math.ceil(len(sequences) / lots)):
        span = lot.start / len(sequences), lot.stop / len(sequences)
        report, size = part(progress, *span), lot.stop - lot.start
        room = _room(first.features, size * length)
        labels, filled = first.labels.new_empty(size * length, *shape[1:]), 0
        for positions in positions_of(model, twin, world, sequences[lot]):
            report(0.4 * positions.sequence[0] / size, "Reading activations")
            rows = slice(filled, filled + len(positions.labels))
            for site, features in positions.features.items():
                room[site][rows] = features
            labels[rows], filled = positions.labels, rows.stop
        labels = labels[:filled]
        counts += torch.stack([(labels == each).sum(dim=0) for each in range(shape[0])])
        for number, site in enumerate(first.features):
            report(0.4 + 0.6 * number / len(first.features), "Fitting probes")
            features = room.pop(site)[:filled].to(labels.device)
            if site not in fittings:
                fittings[site] = Fitting(features, shape, stream.child(str(site)).key >> 1)
            fittings[site].learn(features, labels, passes, span)
    return Fitted(
        {site: fitting.finished() for site, fitting in fittings.items()},
        {site: fitting.covariance for site, fitting in fittings.items()},
        counts.argmax(dim=0).to(first.labels.dtype),
    )


def _room(like: dict[Site, Tensor], rows: int) -> dict[Site, Tensor]:
    """Smaller lots would give other probes, so one that the GPU cannot hold waits on the CPU."""
    with suppress(torch.OutOfMemoryError):
        return {site: each.new_empty(rows, each.shape[1]) for site, each in like.items()}
    return {site: torch.empty(rows, each.shape[1]) for site, each in like.items()}
