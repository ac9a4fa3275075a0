"""Does the source keep to the rules?

`valid_sequences` is the share of its sequences that are valid from start to finish.
`legal_moves` is the share of its own moves that are legal, up to each sequence's first fault.
`legal_next` is the share of positions in fresh true sequences where its top token is legal
(the next-token test of Vafa et al. 2024, arXiv 2406.03689).
"""

from typing import Literal

import numpy as np
from pydantic import Field

from worldmaps.analyses.base import MOST_SEQUENCES, Analysis, Job, Settings
from worldmaps.analyses.inputs import sampling_stream, sequences_of
from worldmaps.analyses.result import Result
from worldmaps.metrics import Metric, count, pooled_share, share
from worldmaps.progress import Progress, part, silent
from worldmaps.randomness import Stream
from worldmaps.sequences import Sequences, batches
from worldmaps.sources.base import Model
from worldmaps.sources.oracle import Oracle
from worldmaps.worlds.base import Outcome, Split, World
from worldmaps.worlds.replay import judge, trace


class ValiditySettings(Settings):
    samples: int = Field(
        6400,
        ge=1,
        le=MOST_SEQUENCES,
        title="Sampled sequences",
        description="How many a model generates. A recording is always judged whole.",
    )
    true_sequences: int = Field(
        2000,
        ge=1,
        le=MOST_SEQUENCES,
        title="True sequences",
        description="Fresh ones, along which a model's top move is checked.",
    )
    policy: Literal["auto", "shortest", "noisy", "random"] = Field(
        "auto",
        title="Kind of true sequence",
        description="Auto takes the kind that the model was trained on, if known.",
    )

    @property
    def samples_needed(self) -> int:
        return self.samples


def judge_sequences(world: World, sequences: Sequences) -> dict[str, Metric]:
    verdicts = judge(world, sequences)
    totals = np.bincount(verdicts.outcomes, minlength=len(Outcome))
    metrics = {"valid_sequences": share(totals[Outcome.VALID], len(sequences))}
    if verdicts.tried_moves.any():
        metrics["legal_moves"] = pooled_share(verdicts.legal_moves, verdicts.tried_moves)
    return metrics | {
        name: count(totals[outcome], len(sequences))
        for outcome, name in world.outcome_names.items()
    }


def legal_next(model: Model, truths: Sequences, progress: Progress = silent) -> Metric:
    world = model.world
    hits, trials = np.zeros((2, len(truths)), np.int64)
    for batch in batches(len(truths), 256):
        progress(batch.start / len(truths), "Checking top moves")
        tokens = truths[batch].trimmed().tokens
        prefixes = Sequences(tokens[:, :-1])
        states, asked = trace(world, prefixes)
        asked &= tokens[:, 1:] >= 0
        top = model.predict(prefixes).top[asked]
        is_move = (top >= 0) & (top < len(world.moves))
        right = np.zeros_like(asked)
        right[asked] = is_move & world.legal(states[asked])[np.arange(len(top)), top * is_move]
        hits[batch], trials[batch] = right.sum(axis=1), asked.sum(axis=1)
    return pooled_share(hits, trials)


def true_sequences(
    model: Model, settings: ValiditySettings, seed: int, split: Split = "test"
) -> Sequences:
    world = model.world
    policy = (model.policy or world.policies[0]) if settings.policy == "auto" else settings.policy
    numbers = np.arange(settings.true_sequences)
    return world.sample(numbers, Stream(seed, "validity"), policy, split, model.max_length)


def score_model(
    model: Model,
    settings: ValiditySettings,
    seed: int,
    truths: Sequences | None = None,
    progress: Progress = silent,
) -> dict[str, Metric]:
    """The analysis in one call, for controls and cards."""
    truths = true_sequences(model, settings, seed) if truths is None else truths
    sampled = model.sample(settings.samples, sampling_stream(seed), part(progress, 0, 0.3))
    top_moves = legal_next(model, truths, part(progress, 0.3, 1))
    return {"legal_next": top_moves} | judge_sequences(model.world, sampled)


def _run(job: Job[ValiditySettings]) -> Result:
    job.progress(0.0, "Judging sequences")
    settings, source, oracle = job.settings, job.open_source(), Oracle(job.world)
    metrics = judge_sequences(job.world, sequences_of(job.inputs["sequences"], settings.samples))
    unmeasured = {} if "legal_moves" in metrics else {"legal_moves": "No sequence is well formed."}
    truths = true_sequences(source if isinstance(source, Model) else oracle, settings, job.seed)
    twin = None
    if isinstance(source, Model):
        top_moves = legal_next(source, truths, part(job.progress, 0.05, 0.45))
        metrics = {"legal_next": top_moves} | metrics
        twin = source.untrained_twin(job.seed)
    else:
        unmeasured["legal_next"] = "It needs the model itself, and this source is only its output."

    progress = part(job.progress, 0.45, 0.55, "Control: the oracle")
    controls = {"oracle": score_model(oracle, settings, job.seed, truths, progress)}
    if twin:
        progress = part(job.progress, 0.55, 1, "Control: the untrained twin")
        controls["untrained"] = score_model(twin, settings, job.seed, truths, progress)
    else:
        unmeasured["untrained"] = "This source has no weights, so it has no untrained twin."
    return Result(metrics, controls, unmeasured)


VALIDITY = Analysis(
    "validity", "Check the rules", 1, ValiditySettings, _run, ("sequences",), uses_model=True
)
