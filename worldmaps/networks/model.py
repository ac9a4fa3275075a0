"""A network as a source."""

import numpy as np
import torch
from torch import Tensor

from worldmaps.arrays import Ints
from worldmaps.networks import devices, sampling
from worldmaps.networks.gpt import GPT, Cache
from worldmaps.networks.inspectable import Edit, Inspectable, Resume
from worldmaps.randomness import Stream
from worldmaps.sequences import Sequences, batches
from worldmaps.sources.base import Prediction
from worldmaps.worlds.base import World

# Logits over a city's vocabulary are large, so scoring takes this many at a time.
LOGITS_AT_ONCE = {"cpu": 2**22, "cuda": 2**27}
SAMPLES_AT_ONCE = {"cpu": 512, "cuda": 4096}


class NetworkModel(Inspectable):
    """A GPT whose token numbers are the world's. It computes in fp32."""

    def __init__(
        self, network: GPT, world: World, fingerprint: str, policy: str | None = None
    ) -> None:
        self._device = devices.best_device()
        self.network = network.to(self._device, torch.float32).requires_grad_(False)
        self.world = world
        self.fingerprint = fingerprint
        self.policy = policy
        self.device = devices.describe(self._device)
        self.layers, self.width = network.shape.layers, network.shape.width
        self.heads, self.context = network.shape.heads, network.shape.context
        self.max_length = self.context + 1  # its last token is written, never read
        self.batch_size = SAMPLES_AT_ONCE[self._device.type]

    @torch.inference_mode()
    def predict(self, sequences: Sequences) -> Prediction:
        count, width = sequences.tokens.shape
        moves = np.zeros((count, width, len(self.world.moves)), np.float32)
        top = np.zeros((count, width), np.int64)
        size = LOGITS_AT_ONCE[self._device.type] // max(1, width * self.network.vocabulary)
        by_length = np.argsort(sequences.lengths, kind="stable")
        for batch in batches(count, max(1, size)):
            rows = by_length[batch]
            # Attention is causal, so whatever stands in for padding affects no real position.
            tokens = self._tensor(sequences[rows].trimmed().tokens).clamp(min=0)
            chances = self.network(tokens).softmax(dim=-1)
            moves[rows, : tokens.shape[1]] = chances[..., : moves.shape[-1]].cpu().numpy()
            top[rows, : tokens.shape[1]] = chances.argmax(dim=-1).cpu().numpy()
        return Prediction(moves, top)

    def complete(self, prompts: Ints, numbers: Ints, stream: Stream) -> Ints:
        chances = np.stack([stream.uniform(numbers, step) for step in range(self.max_length)], 1)
        tokens = sampling.sample(
            self.network,
            self._tensor(prompts),
            torch.from_numpy(chances).to(self._device),
            self._goes_on,
        )
        return tokens.cpu().numpy()

    def activations(self, sequences: Sequences) -> tuple[Tensor, Tensor]:
        streams = []

        def record(_layer: int, stream: Tensor) -> Tensor:
            streams.append(stream)
            return stream

        logits = self.network(self._tensor(sequences.tokens).clamp(min=0), hook=record)
        return torch.stack(streams), logits.log_softmax(dim=-1)[..., : len(self.world.moves)]

    def pause(self, prefixes: Sequences) -> Resume:
        tokens = self._tensor(prefixes.trimmed().tokens).clamp(min=0)
        last = self._tensor(prefixes.lengths) - 1
        cache = Cache(self.network.shape, len(tokens), self.network.token_embedding.weight)
        self.network(tokens, cache)

        def resume(edit: Edit, chosen: Ints) -> Tensor:
            rows = self._tensor(chosen)
            logits = self.network.revisit(
                tokens[rows, last[rows]],
                last[rows],
                cache,
                rows,
                lambda layer, stream: edit(layer, stream[:, 0])[:, None],
            )
            return logits.softmax(dim=-1)[:, : len(self.world.moves)]

        return resume

    def untrained_twin(self, seed: int) -> "NetworkModel":
        network = GPT.fresh(self.network.shape, self.network.vocabulary, seed)
        return NetworkModel(network, self.world, f"untrained:{self.fingerprint}", self.policy)

    def _goes_on(self, tokens: Tensor) -> Tensor:
        """After anything but a move the sequence is malformed, whatever might follow."""
        is_move = tokens < len(self.world.moves)
        return is_move if self.world.end_move is None else is_move & (tokens != self.world.end_move)

    def _tensor(self, tokens: Ints) -> Tensor:
        return torch.from_numpy(tokens).to(self._device, torch.int64)
