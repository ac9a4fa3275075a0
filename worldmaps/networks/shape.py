"""The sizes of a GPT. Cards and recipes use this without importing torch."""

from typing import Self

from pydantic import BaseModel, ConfigDict, PositiveInt, model_validator


class GPTShape(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    layers: PositiveInt
    width: PositiveInt
    heads: PositiveInt
    context: PositiveInt  # the most tokens that it reads
    tied_head: bool = False  # score tokens with their own embeddings

    @model_validator(mode="after")
    def _heads_divide_width(self) -> Self:
        if self.width % self.heads:
            raise ValueError(f"a width of {self.width} cannot be split into {self.heads} heads")
        return self
