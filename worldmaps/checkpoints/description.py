"""What is known of a converted model. Pages read these, so nothing here needs torch."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, PositiveInt

from worldmaps.metrics import Metric
from worldmaps.networks.shape import Shape

Basis = Literal["file", "trial", "usual", "user"]


class Description(BaseModel):
    """What its files say. With the converted weights, this is the whole model."""

    version: Literal[1] = 1
    name: str  # of the file of weights
    format: str
    shape: Shape
    vocabulary: int
    parameters: int
    precision: str
    fingerprint: str
    unstated: dict[str, list[Any]] = {}
    usual_numbering: str = "from-0"
    words: list[str | None] | None = None
    words_from: str = ""
    words_are_guess: bool = False  # from a file that only lay in the same folder
    streets_hash: str | None = None
    world: str | None = None
    world_fingerprint: str | None = None
    policy: str | None = None
    doubts: list[str] = []


class Choices(BaseModel):
    """What a file may leave open. None is for us to work out, or does not apply."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    numbering: str | None = None
    heads: PositiveInt | None = None
    activation: str | None = None


class Trial(BaseModel):
    choices: Choices
    loss: float  # nats a move
    legal: Metric


class Findings(BaseModel):
    """How a model is read in one world, and the evidence for it."""

    world: str
    choices: Choices
    bases: dict[str, Basis]  # where each choice comes from
    numberings: dict[str, str]  # the title of each possible one, by name
    legal: Metric  # the share of positions where its top move is legal
    chance: float  # the same for a move picked at random
    convincing: bool
    trials: list[Trial]  # the first round, best first
    doubts: list[str]
    notes: list[str]

    @property
    def summary(self) -> str:
        parts = [f"tokens {self.choices.numbering}"] * (self.bases["numbering"] != "file")
        if self.bases.get("heads", "file") != "file":
            parts.append(f"{self.choices.heads} heads")
        if self.bases.get("activation") in ("trial", "user"):
            parts.append(f"activation {self.choices.activation}")
        return (
            f"Read as a model of {self.world}{' with ' * bool(parts)}{' and '.join(parts)}: "
            f"{self.legal['value']:.1%} of its top moves are legal, against {self.chance:.1%} by "
            "chance."
        )
