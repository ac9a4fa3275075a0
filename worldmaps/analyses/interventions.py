"""Does the model use the state that the probes read?

Alter one cell in the last position's activations, and see whether the model's top moves become
those that are legal in the altered state (Li et al. 2022; Nanda, Lee and Wattenberg 2023).
"""

from pydantic import Field

from worldmaps.analyses.base import Analysis, Job, Settings
from worldmaps.analyses.result import Result
from worldmaps.worlds.cells import CellWorld


class InterventionsSettings(Settings):
    cases: int = Field(
        500, ge=10, le=20_000, title="Cases", description="Generated for each kind of edit."
    )
    tuning_cases: int = Field(
        128,
        ge=10,
        le=5_000,
        title="Tuning cases",
        description="Others, on which the layer and strength are chosen.",
    )


def _run(job: Job[InterventionsSettings]) -> Result:
    job.progress(0.0, "Opening the model")
    from worldmaps.probing.stored import Reader
    from worldmaps.probing.trials import Trials

    probes = job.inputs["probes"]
    trials = Trials(Reader.of(job.open_source(), probes.arrays), probes.details["policy"], job.seed)
    return trials.run(job.settings.cases, job.settings.tuning_cases, job.progress)


INTERVENTIONS = Analysis(
    "interventions",
    "Edit its board",
    1,
    InterventionsSettings,
    _run,
    inputs=("probes",),
    uses_model=True,
    needs_activations=True,
    world_kind=CellWorld,
)
