"""A network's branches, in the world's tokens."""

from collections.abc import Callable

import torch
from torch import Tensor

from worldmaps.arrays import Floats, Ints
from worldmaps.networks.base import Branches
from worldmaps.sources.cursors import Cursor


class NetworkCursor(Cursor):
    def __init__(
        self,
        branches: Branches,
        move_ids: Tensor,
        sayable: Tensor,
        tensor: Callable[[Ints], Tensor],
    ) -> None:
        self._branches, self._ids, self._sayable, self._tensor = branches, move_ids, sayable, tensor

    @torch.inference_mode()
    def rewind(self) -> Floats:
        return self._chances(self._branches.rewind())

    @torch.inference_mode()
    def advance(self, parents: Ints, moves: Ints) -> Floats:
        ids = self._ids[self._tensor(moves)]
        return self._chances(self._branches.advance(self._tensor(parents), ids))

    def _chances(self, logits: Tensor) -> Floats:
        chances = logits.softmax(dim=-1)
        moves = chances[:, self._ids] * self._sayable
        stray = chances.index_fill_(1, self._ids[self._sayable], 0).amax(dim=1, keepdim=True)
        return torch.cat([moves, stray], dim=1).cpu().numpy().astype(float)
