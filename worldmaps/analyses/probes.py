"""Can the world's state be read from the model's activations?

A probe is a small classifier from one layer's activations to each cell of the state (Li et al.
2022, arXiv 2210.13382; Nanda, Lee and Wattenberg 2023, arXiv 2309.00941). The same probes on the
tokens, on the output and on the untrained twin show how much of the credit is the model's.
"""

from pydantic import Field

from worldmaps.analyses.base import Analysis, Job, PolicySettings
from worldmaps.analyses.result import Result
from worldmaps.worlds.cells import CellWorld


class ProbesSettings(PolicySettings):
    train_sequences: int = Field(
        800, ge=10, le=50_000, title="Training sequences", description="To fit the probes on."
    )
    test_sequences: int = Field(
        300,
        ge=10,
        le=5_000,
        title="Test sequences",
        description="To score them on. A third as many more choose the best layer.",
    )


def _run(job: Job[ProbesSettings]) -> Result:
    job.progress(0.0, "Opening the model")
    from worldmaps.networks.inspectable import Inspectable
    from worldmaps.probing.study import Study

    model, settings = job.open_source(), job.settings
    assert isinstance(model, Inspectable)
    assert isinstance(job.world, CellWorld)
    study = Study(model, job.world, settings.policy_for(model), job.seed)
    return study.run(settings.train_sequences, settings.test_sequences, job.progress)


PROBES = Analysis(
    "probes",
    "Read its board",
    1,
    ProbesSettings,
    _run,
    inputs=("world",),
    uses_model=True,
    needs_activations=True,
    world_kind=CellWorld,
)
