"""Batched sampling at temperature 1, from random numbers that the caller supplies."""

from collections.abc import Callable

import torch
from torch import Tensor

from worldmaps.networks.base import Network
from worldmaps.sequences import PADDING

# Dropping finished rows copies the cache, so wait until this share of the batch is idle.
IDLE_SHARE = 0.2


def pick(logits: Tensor, chances: Tensor) -> Tensor:
    """The token at each row's `chance` in [0, 1) along its cumulative distribution."""
    cumulative = logits.float().softmax(dim=-1).cumsum(dim=-1, dtype=torch.float64)
    thresholds = chances[:, None] * cumulative[:, -1:]
    return torch.searchsorted(cumulative, thresholds, right=True)[:, 0]


@torch.inference_mode()
def sample(
    network: Network, prompts: Tensor, chances: Tensor, goes_on: Callable[[Tensor], Tensor]
) -> Tensor:
    """Extend prompts [B, P] to [B, L], using `chances[row, position]` of shape [B, L].

    A row stops, and is padded, after a token for which `goes_on` is false.
    """
    tokens = torch.full(chances.shape, PADDING, device=prompts.device)
    tokens[:, : prompts.shape[1]] = prompts
    cache = network.new_cache(*chances.shape)
    rows = torch.arange(len(prompts), device=prompts.device)
    active = torch.ones_like(rows, dtype=torch.bool)
    latest = prompts
    for position in range(prompts.shape[1], chances.shape[1]):
        chosen = pick(network(latest, cache)[:, -1], chances[rows, position])
        tokens[rows, position] = torch.where(active, chosen, PADDING)
        active &= goes_on(chosen)
        remaining = int(active.sum())
        if remaining == 0:
            break
        if remaining <= (1 - IDLE_SHARE) * len(rows):
            kept = active.nonzero()[:, 0]
            cache.keep(kept)
            rows, active, chosen = rows[kept], active[kept], chosen[kept]
        latest = chosen[:, None]
    return tokens
