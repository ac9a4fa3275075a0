"""What every source provides."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from worldmaps.arrays import Floats, Ints
from worldmaps.progress import Progress, silent
from worldmaps.randomness import Stream
from worldmaps.sequences import PADDING, Sequences, batches
from worldmaps.worlds.base import Split, World
from worldmaps.worlds.replay import cut_at_finish


class Source:
    fingerprint: str  # the hash of its weights or its file
    device: str = "cpu"
    has_activations: bool = False


@dataclass(frozen=True)
class Prediction:
    """What a model expects after each token. Entries under padding mean nothing."""

    moves: Floats  # [sequences, positions, moves]: shares of the softmax over all its tokens
    top: Ints  # [sequences, positions]: its likeliest token, which need not be a move


class Model(Source, ABC):
    """A source that can be asked what comes next."""

    world: World
    max_length: int  # tokens in the longest sequence that it can write
    context: int  # tokens in the longest sequence that it can read
    batch_size: int
    heads: int | None = None
    policy: str | None = None  # how its training sequences were made, where that is known

    @abstractmethod
    def predict(self, sequences: Sequences) -> Prediction:
        """For well-formed sequences of at most `context` tokens."""

    @abstractmethod
    def complete(self, prompts: Ints, numbers: Ints, stream: Stream) -> Ints:
        """[prompts, max_length]: each prompt with the rest of its sequence, padded."""

    def untrained_twin(self, seed: int) -> "Model | None":
        """The same network, freshly initialised; None for a model with no weights."""
        return None

    def sample(
        self, count: int, stream: Stream, progress: Progress = silent, split: Split = "test"
    ) -> Sequences:
        """Sequences from held-out prompts. The first n are the same for any `count`."""
        numbers = np.arange(count)
        prompts = self.world.prompts(numbers, stream.child("prompts"), split, self.max_length)
        tokens = np.full((count, self.max_length), PADDING, np.int32)
        for batch in batches(count, self.batch_size):
            progress(batch.start / count, f"Sampled {batch.start:,} of {count:,}")
            tokens[batch] = self.complete(prompts[batch], numbers[batch], stream.child("moves"))
            if self.world.end_move is None:
                tokens[batch] = cut_at_finish(self.world, Sequences(tokens[batch]))
        return Sequences(tokens).trimmed()
