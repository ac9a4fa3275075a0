"""Do one stage, in a worker."""

import errno
import logging
from functools import cache, partial
from typing import Any

from tasks import artifacts, transitions
from tasks.catalog import load_run_world, open_run_source
from tasks.heartbeat import AttemptOverError, JobPulse
from tasks.models import Stage
from worldmaps.analyses import result as result_format
from worldmaps.analyses.base import Job
from worldmaps.analyses.plan import STAGES
from worldmaps.errors import WorldMapsError
from worldmaps.progress import Progress, silent
from worldmaps.sources.base import Source
from worldmaps.version import code_version
from worldmaps.worlds.base import World

logger = logging.getLogger(__name__)

WORLDS_KEPT = 6
_worlds: dict[str, World] = {}


def execute(stage_id: int, worker: str) -> None:
    attempt = transitions.claim(stage_id, worker)
    if attempt is None:
        return
    try:
        with JobPulse(partial(transitions.beat, attempt)) as pulse:
            outputs = _compute(attempt, pulse.progress)
    except AttemptOverError:
        logger.info("Stopped %s.", attempt)
    except Exception as error:
        message = explain(error)
        logger.warning(
            "Failed %s: %s", attempt, message, exc_info=not isinstance(error, WorldMapsError)
        )
        transitions.fail(attempt, message)
    else:
        if transitions.finish(attempt, **outputs):
            logger.info("Finished %s.", attempt)


def explain(error: Exception) -> str:
    """What went wrong and what to do, for the run's page."""
    if isinstance(error, WorldMapsError):
        return str(error)
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return "The worker's disk is full. Free some space, then run this again."
    if isinstance(error, MemoryError) or type(error).__name__ == "OutOfMemoryError":
        return "The worker ran out of memory. Free some, or ask for fewer sequences."
    return (
        f"World Maps hit an error of its own ({type(error).__name__}). Run this again; if it "
        "recurs, report it with the traceback from the worker's log."
    )


def _compute(attempt: Stage, progress: Progress) -> dict[str, Any]:
    run, analysis = attempt.run, STAGES[attempt.name]
    inputs = [run.finished_stages()[name] for name in attempt.inputs]
    # A run's first stage loads afresh, in case an optional download has since become available.
    if not inputs or run.world not in _worlds:
        if len(_worlds) >= WORLDS_KEPT:
            _worlds.clear()
        _worlds[run.world] = load_run_world(run, silent if inputs else progress)
    world = _worlds[run.world]
    provenance = {
        "world_hash": world.fingerprint,
        "source_hash": next((stage.source_hash for stage in inputs if stage.source_hash), ""),
        "device": "cpu",
    }
    _check_unchanged(run.world, world.fingerprint, [stage.world_hash for stage in inputs])

    @cache
    def source() -> Source:
        opened = open_run_source(run, world)
        _check_unchanged(run.source, opened.fingerprint, [stage.source_hash for stage in inputs])
        provenance.update(source_hash=opened.fingerprint, device=opened.device)
        return opened

    settings = analysis.settings.model_validate(attempt.settings)
    results = {stage.name: artifacts.load(stage) for stage in inputs}
    result = analysis.run(Job(world, source, settings, run.seed, progress, results))
    progress(1.0, "Saving")
    return provenance | {
        "artifact": artifacts.store(result),
        "summary": result.summary(),
        "format_version": result_format.FORMAT,
        "analysis_version": analysis.version,
        "code_version": code_version(),
    }


def _check_unchanged(name: str, fingerprint: str, earlier: list[str]) -> None:
    if set(earlier) - {"", fingerprint}:
        raise WorldMapsError(f"{name} has changed since this run began. Run it again.")
