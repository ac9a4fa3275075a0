"""The library's two questions, asked in this process with no server or database."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from worldmaps.analyses.base import Job
from worldmaps.analyses.plan import ANALYSES, Overrides, check_seed, plan
from worldmaps.analyses.result import Result
from worldmaps.errors import WorldMapsError
from worldmaps.progress import Progress, part, silent
from worldmaps.sequences import batches
from worldmaps.sources.catalog import open_model, open_source
from worldmaps.sources.recorded import read_recording
from worldmaps.version import code_version
from worldmaps.worlds.catalog import find_world, load_world

REPORT_FORMAT = 1


def analyze(
    source: str | Path,
    world: str,
    *,
    only: Iterable[str] | None = None,
    settings: Overrides | None = None,
    seed: int = 0,
    progress: Progress = silent,
) -> dict[str, Any]:
    """Run analyses of a source, and return what `analyze --json` prints.

    >>> report = analyze("oracle", "midtown", settings={"reconstruction": {"rides": 50}},
    ...                  only=["reconstruction"])
    >>> report["analyses"]["reconstruction"]["metrics"]["false_streets"]["value"]
    0
    """
    check_seed(seed)
    kind = find_world(world).kind
    only = [only] if isinstance(only, str) else None if only is None else list(only)
    asked = plan(kind, only, settings)  # before anything slow, in case the request is wrong
    loaded = load_world(world, part(progress, 0, 0))
    opened = open_source(source, loaded, seed)
    steps = plan(kind, only, settings, opened.has_activations)
    left_out = ", ".join(step.analysis.name for step in asked if step not in steps)
    notes = [f"This source has no activations, so these were not run: {left_out}."] * bool(left_out)
    results: dict[str, Result] = {}
    for index, step in enumerate(steps):
        share = part(progress, index / len(steps), (index + 1) / len(steps))
        inputs = {name: results[name] for name in step.analysis.inputs}
        job = Job(loaded, lambda: opened, step.settings, seed, share, inputs)
        results[step.analysis.name] = step.analysis.run(job)
    return {
        "format": REPORT_FORMAT,
        "source": str(source),
        "world": world,
        "seed": seed,
        "provenance": {
            "source_hash": opened.fingerprint,
            "world_hash": loaded.fingerprint,
            "device": opened.device,
            "code_version": code_version(),
        },
        "notes": notes + [note for result in results.values() for note in result.notes],
        "malformed_lines": results.get("sequences", Result()).details.get("malformed_lines", []),
        "analyses": {
            name: {"settings": step.settings.model_dump()}
            | results[name].summary()
            | results[name].details
            for step in steps
            if (name := step.analysis.name) in ANALYSES
        },
    }


def predict(
    model: str | Path, sequences_file: str | Path, world: str, *, heads: int | None = None
) -> list[dict[str, Any]]:
    """The model's probability for each move after each line of the file that is not blank.

    A line that cannot be scored keeps its place, with `"next": None`, its number and the reason.
    """
    loaded = load_world(world)
    opened = open_model(model, loaded)
    if heads is not None and heads != opened.heads:
        raise WorldMapsError(f"{model} has {opened.heads or 'no'} attention heads, not {heads}.")
    recording = read_recording(Path(sequences_file), loaded)
    sequences = recording.sequences
    lines, lengths = sequences.numbers.tolist(), sequences.lengths
    problems = {
        lines[row]: f"it has {lengths[row]} words, and the model reads at most {opened.context}"
        for row in np.flatnonzero(lengths > opened.context)
    } | recording.problems

    answers: dict[int, dict[str, Any]] = {
        line: {"sequence": None, "next": None, "line": line, "error": problem}
        for line, problem in problems.items()
    }
    sound = sequences[np.array([line not in problems for line in lines])]
    for batch in batches(len(sound), 512):
        prefixes = sound[batch].trimmed()
        chances = opened.predict(prefixes).moves[np.arange(len(prefixes)), prefixes.lengths - 1]
        for line, tokens, row in zip(prefixes.numbers, prefixes.tokens, chances, strict=True):
            moves = dict(zip(loaded.moves, row.tolist(), strict=True))
            answers[int(line)] = {"sequence": loaded.spell(tokens), "next": moves}
    return [answers[line] for line in lines]
