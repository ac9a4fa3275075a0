"""The live questions that a probed model can be asked. `probing/questions.py` answers them."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

Name = Annotated[str, Field(max_length=20)]


class Question(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    kind: Literal["read", "edit", "depends"]
    moves: str = Field(max_length=2000)
    flips: list[Name] = Field(default=[], max_length=64)
    move: Name = ""  # the one that "depends" is about
