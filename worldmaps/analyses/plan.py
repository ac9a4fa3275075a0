"""From a request to the stages that answer it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from worldmaps.analyses.base import Analysis, Settings
from worldmaps.analyses.inputs import SEQUENCES, WORLD, SequencesSettings
from worldmaps.analyses.reconstruction import RECONSTRUCTION
from worldmaps.analyses.validity import VALIDITY
from worldmaps.errors import WorldMapsError
from worldmaps.worlds.base import World

MOST_SEED = 2**31 - 1

# In running order: an analysis comes after its inputs, and the picture comes first.
ANALYSES = {analysis.name: analysis for analysis in (RECONSTRUCTION, VALIDITY)}
STAGES = {WORLD.name: WORLD, SEQUENCES.name: SEQUENCES, **ANALYSES}

Overrides = Mapping[str, Mapping[str, Any]]  # analysis, then setting, then value


@dataclass(frozen=True)
class Step:
    analysis: Analysis
    settings: Settings


def plan(
    world_kind: type[World], only: Iterable[str] | None = None, overrides: Overrides | None = None
) -> list[Step]:
    """The named analyses (by default all that suit the world), after all that they need."""
    suitable = [name for name, each in ANALYSES.items() if issubclass(world_kind, each.world_kind)]
    wanted, overrides = set(suitable if only is None else only), overrides or {}
    choices = f"Choose from {', '.join(suitable)}."
    if not wanted:
        raise WorldMapsError(f"No analysis was named. {choices}")
    for name in sorted((wanted | set(overrides)) - set(suitable)):
        raise WorldMapsError(f"There is no analysis called {name!r} for this world. {choices}")
    for analysis in reversed(STAGES.values()):
        if analysis.name in wanted:
            wanted.update(analysis.inputs)

    settings = {name: _validated(ANALYSES[name], overrides.get(name, {})) for name in suitable}
    samples = max(settings[name].samples_needed for name in suitable if name in wanted)
    settings |= {WORLD.name: Settings(), SEQUENCES.name: SequencesSettings(samples=samples)}
    return [Step(analysis, settings[name]) for name, analysis in STAGES.items() if name in wanted]


def check_seed(seed: int) -> None:
    if not 0 <= seed <= MOST_SEED:
        raise WorldMapsError(f"The seed is {seed}; it must be from 0 to {MOST_SEED:,}.")


def _validated(analysis: Analysis, values: Mapping[str, Any]) -> Settings:
    try:
        return analysis.settings.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        key = f"{analysis.name}.{first['loc'][0]}"
        if first["type"] == "extra_forbidden":
            known = ", ".join(analysis.settings.model_fields)
            raise WorldMapsError(f"There is no setting {key}. Choose from {known}.") from error
        raise WorldMapsError(f"{key} cannot be {first['input']!r}. {first['msg']}.") from error
