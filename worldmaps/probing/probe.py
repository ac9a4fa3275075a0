"""The two probes that read a world's cells from one set of features."""

import math
from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from worldmaps.arrays import Array
from worldmaps.worlds.cells import CellWorld

KINDS = ("linear", "nonlinear")
HIDDEN_WIDTH = 256
BATCH = 256
RATES = {"linear": 3e-2, "nonlinear": 1e-2}
# Whitening adds this share of the mean variance, so as not to blow up directions with none.
RIDGE = 1e-3

Shape = tuple[int, int, int]  # classes, readings, cells: a softmax over the first is the fastest


def shape_of(world: CellWorld) -> Shape:
    return len(world.readings[world.main_reading]), len(world.readings), len(world.cells)


class Probe(nn.Module):
    """A linear probe, and one that adds a hidden layer's correction to it.

    Each gives every reading. Starting the second from the first means that a short fit cannot
    make it look the weaker.
    """

    def __init__(self, width: int, shape: Shape, hidden_width: int = HIDDEN_WIDTH) -> None:
        super().__init__()
        self.shape = shape
        self.linear = nn.Linear(width, math.prod(shape))
        self.hidden = nn.Linear(width, hidden_width)
        self.output = nn.Linear(hidden_width, math.prod(shape))

    def forward(self, features: Tensor, kind: str) -> Tensor:
        """Logits [..., classes, readings, cells]."""
        logits: Tensor = self.linear(features)
        if kind != "linear":
            logits = logits + self.correction(features)
        return logits.view(*logits.shape[:-1], *self.shape)

    def correction(self, features: Tensor) -> Tensor:
        logits: Tensor = self.output(self.hidden(features).relu())
        return logits

    def pack(self, prefix: str) -> dict[str, Array]:
        return {prefix + name: value.cpu().numpy() for name, value in self.state_dict().items()}

    @classmethod
    def unpack(cls, arrays: Mapping[str, Array], prefix: str, shape: Shape) -> "Probe":
        hidden_width, width = arrays[f"{prefix}hidden.weight"].shape
        probe = cls(width, shape, hidden_width).requires_grad_(False)
        names = probe.state_dict()
        probe.load_state_dict({name: torch.tensor(arrays[prefix + name]) for name in names})
        return probe


class Fitting:
    """Fits a probe by Adam on whitened features, which converges in a few passes."""

    def __init__(self, sample: Tensor, shape: Shape, seed: int) -> None:
        self._mean = sample.mean(dim=0)
        self.covariance = torch.cov(sample.T).reshape(sample.shape[1], -1)
        variances, axes = torch.linalg.eigh(self.covariance.double())
        floor = RIDGE * variances.mean() + 1e-12
        self._whitening = (axes / (variances.clamp(min=0) + floor).sqrt()).float()

        self._order = np.random.default_rng(seed)
        self._probe = Probe(sample.shape[1], shape)
        for parameter in self._probe.parameters():
            nn.init.zeros_(parameter)
        generator = torch.Generator().manual_seed(seed)
        nn.init.normal_(self._probe.hidden.weight, std=sample.shape[1] ** -0.5, generator=generator)
        self._probe.to(sample.device)
        nonlinear = [*self._probe.hidden.parameters(), *self._probe.output.parameters()]
        groups = [{"params": list(self._probe.linear.parameters())}, {"params": nonlinear}]
        self._optimiser = torch.optim.Adam(groups, betas=(0.9, 0.99), fused=True)

    def learn(
        self, features: Tensor, labels: Tensor, passes: int, span: tuple[float, float]
    ) -> None:
        """Labels are [rows, readings, cells]. `span` is this lot's place in the whole schedule."""
        whitened = (features.float() - self._mean) @ self._whitening
        orders = (self._order.permutation(len(labels)) for _ in range(passes))
        steps = [rows for order in orders for rows in torch.from_numpy(order).split(BATCH)]
        classes = torch.arange(self._probe.shape[0], device=labels.device)[:, None, None]
        for step, rows in enumerate(steps):
            done = span[0] + (span[1] - span[0]) * step / len(steps)
            inputs, wanted = (
                whitened[rows],
                (labels[rows, None] == classes.to(labels.dtype)).float(),
            )
            for kind, group in zip(KINDS, self._optimiser.param_groups, strict=True):
                group["lr"] = RATES[kind] * (1 - done)
            linear = self._probe.linear(inputs)
            for logits in (linear, linear.detach() + self._probe.correction(inputs)):
                # The gradient of cross-entropy, without computing the loss itself.
                chances = functional.softmax(logits.detach().view_as(wanted), dim=1)
                logits.backward(chances.sub_(wanted).view_as(logits))
            self._optimiser.step()
            self._optimiser.zero_grad()

    @torch.no_grad()
    def finished(self) -> Probe:
        """The probe, with the whitening folded in so that it takes the features as they come."""
        for layer in (self._probe.linear, self._probe.hidden):
            layer.weight.copy_(layer.weight @ self._whitening.T)
            layer.bias.sub_(layer.weight @ self._mean)
        return self._probe.requires_grad_(False)
