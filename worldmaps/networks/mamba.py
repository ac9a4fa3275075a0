"""Mamba (Gu and Dao 2023, arXiv 2312.00752), with optional norms on the step, B and C."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from worldmaps.networks.shape import MambaShape
from worldmaps.networks.stateful import State, StatefulNetwork


class Block(nn.Module):
    def __init__(self, shape: MambaShape) -> None:
        super().__init__()
        inner = shape.inner_width
        self.sizes = [shape.step_rank, shape.state_size, shape.state_size]
        self.norm = nn.RMSNorm(shape.width, shape.epsilon)
        self.widen = nn.Linear(shape.width, 2 * inner)
        self.convolution = nn.Conv1d(inner, inner, shape.kernel, groups=inner)
        self.select = nn.Linear(inner, sum(self.sizes), bias=False)
        self.select_norms = nn.ModuleList(
            nn.RMSNorm(size, shape.epsilon) if shape.inner_norms else nn.Identity()
            for size in self.sizes
        )
        self.step = nn.Linear(shape.step_rank, inner)
        # First steps lie between 0.001 and 0.1, where softplus is close to exp.
        nn.init.uniform_(self.step.bias, math.log(1e-3), math.log(1e-1))
        rates = [math.log(rate) for rate in range(1, shape.state_size + 1)]
        self.log_decay = nn.Parameter(torch.tensor([rates] * inner))
        self.skip = nn.Parameter(torch.ones(inner))
        self.narrow = nn.Linear(inner, shape.width)

    def forward(self, stream: Tensor, state: State) -> tuple[Tensor, State]:
        recent, hidden = state  # [B, inner, kernel - 1], [B, inner, state size]
        signal, gate = self.widen(self.norm(stream)).chunk(2, dim=-1)
        window = torch.cat([recent, signal.mT], dim=-1)
        signal = functional.silu(self.convolution(window)).mT  # [B, T, inner]
        parts = self.select(signal).split(self.sizes, dim=-1)
        step, write, read = (norm(p) for norm, p in zip(self.select_norms, parts, strict=True))
        step, decay = functional.softplus(self.step(step))[..., None], -self.log_decay.exp()
        drive, outputs = step * signal[..., None], []
        for at in range(stream.shape[1]):
            hidden = torch.addcmul(
                (step[:, at] * decay).exp() * hidden, drive[:, at], write[:, at, None]
            )
            outputs.append((hidden @ read[:, at, :, None])[..., 0])
        mixed = (torch.stack(outputs, dim=1) + self.skip * signal) * functional.silu(gate)
        return stream + self.narrow(mixed), (window[..., stream.shape[1] :], hidden)


class Mamba(StatefulNetwork):
    shape: MambaShape

    def __init__(self, shape: MambaShape, vocabulary: int) -> None:
        super().__init__()
        self.shape, self.vocabulary = shape, vocabulary
        self.token_embedding = nn.Embedding(vocabulary, shape.width)
        self.blocks = nn.ModuleList(Block(shape) for _ in range(shape.layers))
        self.final_norm = nn.RMSNorm(shape.width, shape.epsilon)
        self.head = nn.Linear(shape.width, vocabulary)

    def state_sizes(self) -> list[tuple[int, ...]]:
        inner = self.shape.inner_width
        return [(inner, self.shape.kernel - 1), (inner, self.shape.state_size)]
