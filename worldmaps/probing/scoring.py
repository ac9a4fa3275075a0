"""Score fitted probes on held-out sequences, keeping only totals."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from worldmaps.arrays import Array, Bools, Floats, Ints
from worldmaps.probing.fit import Fitted
from worldmaps.probing.probe import KINDS
from worldmaps.probing.sites import Positions, Site
from worldmaps.worlds.cells import CellWorld

COMMONEST: Site = ("commonest", 0)
Reader = tuple[Site, str]  # a site, and a kind of probe


def likeliest(logits: Tensor) -> Tensor:
    """`argmax` over the classes of [rows, classes, ...], which torch is slow at for so few."""
    best, chosen = logits[:, 0], torch.zeros_like(logits[:, 0], dtype=torch.int8)
    for number in range(1, logits.shape[1]):
        chosen.masked_fill_(logits[:, number] > best, number)
        best = torch.maximum(best, logits[:, number])
    return chosen


def readings(fitted: Fitted, positions: Positions) -> Iterator[tuple[Reader, Tensor]]:
    """What each probe makes of the positions: classes [rows, readings, cells]."""
    for kind in KINDS:
        yield (COMMONEST, kind), fitted.commonest.expand_as(positions.labels)
        for site, features in positions.features.items():
            yield (site, kind), likeliest(fitted.probes[site](features, kind))


class Tally:
    """Right answers of every reader, added up in several ways. Each total is [..., readings].

    `trials` holds the same totals for a reader that is always right.
    """

    def __init__(self, world: CellWorld, sequences: int, longest: int) -> None:
        self._sequences, self._longest, self._world = sequences, longest, world
        self.hits: dict[Reader, dict[str, Array]] = defaultdict(dict)
        self.trials: dict[str, Array] = {}

    def add(self, fitted: Fitted, positions: Positions) -> None:
        self._add(self.trials, np.ones(positions.labels.shape, bool), positions)
        for reader, classes in readings(fitted, positions):
            self._add(self.hits[reader], (classes == positions.labels).cpu().numpy(), positions)

    def _add(self, totals: dict[str, Array], right: Bools, positions: Positions) -> None:
        hits = right.astype(np.float32)  # [rows, readings, cells]
        per_row = hits.sum(axis=-1)
        sequence, count = positions.sequence, self._sequences
        cells = np.arange(hits.shape[-1])
        districts = np.stack([np.isin(cells, each) for each in self._world.districts.values()], 1)
        by_length = sequence * self._longest + positions.length - 1
        found = {
            "square": _sums(per_row, sequence, count),
            "board": _sums(per_row == len(cells), sequence, count),
            "changed": _sums((hits * positions.changed[:, None]).sum(axis=-1), sequence, count),
            "by_length": _sums(per_row, by_length, count * self._longest).reshape(
                count, self._longest, -1
            ),
            "by_district": _sums(
                (hits @ districts.astype(np.float32)).swapaxes(1, 2), sequence, count
            ),
            "after_event": _sums(per_row * positions.after_event[:, None], sequence, count),
            "by_cell": hits.sum(axis=0, dtype=np.float64).T,
        }
        for name, total in found.items():
            totals[name] = totals.get(name, 0) + total


def _sums(values: Array, groups: Ints, count: int) -> Floats:
    """`groups` is ascending."""
    present, starts = np.unique(groups, return_index=True)
    totals = np.zeros((count, *values.shape[1:]), np.float32)
    totals[present] = np.add.reduceat(values.astype(np.float32), starts)
    return totals
