"""Every change of a stage's status. `models.Status` draws the whole graph."""

from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from tasks import broker
from tasks.models import UNFINISHED, Run, Stage, Status

MOST_LOST_ATTEMPTS = 3
_BLANK_PROGRESS = {"progress": 0, "activity": "", "seconds_left": None}


def advance(run: Run) -> None:
    """Queue the waiting stages whose inputs are done, and skip those whose inputs never will be."""
    with transaction.atomic():
        stages = list(Stage.objects.filter(run=run))
        statuses = {stage.name: stage.status for stage in stages}
        for stage in stages:
            waiting = Stage.objects.filter(pk=stage.pk, status=Status.WAITING)
            inputs = {statuses[name] for name in stage.inputs}
            if inputs <= {Status.DONE}:
                _queue(stage, waiting)
            elif inputs - {Status.DONE, *UNFINISHED}:
                waiting.update(status=Status.SKIPPED, finished_at=timezone.now())
                statuses[stage.name] = Status.SKIPPED


def claim(stage_id: int, worker: str) -> Stage | None:
    """Begin a new attempt. A duplicate or late message finds nothing to claim."""
    now = timezone.now()
    with transaction.atomic():
        claimed = Stage.objects.filter(pk=stage_id, status=Status.QUEUED).update(
            status=Status.RUNNING,
            attempt=F("attempt") + 1,
            worker=worker,
            started_at=now,
            heartbeat_at=now,
        )
        return Stage.objects.select_related("run").get(pk=stage_id) if claimed else None


def beat(attempt: Stage, **progress: Any) -> bool:
    """Returns whether this attempt should go on."""
    return bool(_if_current(attempt).update(heartbeat_at=timezone.now(), **progress))


def finish(attempt: Stage, **outputs: Any) -> bool:
    return _end(attempt, status=Status.DONE, progress=1, **outputs)


def fail(attempt: Stage, error: str) -> bool:
    return _end(attempt, status=Status.FAILED, error=error)


def interrupt(attempt: Stage) -> None:
    """Its worker was stopped on purpose, which does not count against the stage."""
    _queue(attempt, _if_current(attempt), **_BLANK_PROGRESS)


def lose(attempt: Stage) -> None:
    """Its worker died. A stage that keeps killing workers must not be tried for ever."""
    lost = attempt.lost_attempts + 1
    if lost < MOST_LOST_ATTEMPTS:
        _queue(attempt, _if_current(attempt), lost_attempts=lost, **_BLANK_PROGRESS)
        return
    error = (
        f"The worker died {lost} times during this stage, most likely for lack of memory. "
        "Ask for fewer sequences, or use a worker with more memory."
    )
    _end(attempt, status=Status.FAILED, error=error, lost_attempts=lost)


def send_again(stage: Stage) -> None:
    _queue(stage, Stage.objects.filter(pk=stage.pk, status=Status.QUEUED))


def cancel(run: Run, stage_name: str | None = None) -> None:
    """Cancel one stage, or all. A worker notices at its next heartbeat."""
    stages = Stage.objects.filter(run=run, status__in=UNFINISHED)
    with transaction.atomic():
        chosen = stages if stage_name is None else stages.filter(name=stage_name)
        chosen.update(status=Status.CANCELLED, finished_at=timezone.now(), seconds_left=None)
        advance(run)


def _if_current(attempt: Stage) -> QuerySet[Stage]:
    return Stage.objects.filter(pk=attempt.pk, status=Status.RUNNING, attempt=attempt.attempt)


def _queue(stage: Stage, condition: QuerySet[Stage], **changes: Any) -> None:
    if condition.update(status=Status.QUEUED, sent_at=timezone.now(), **changes):
        transaction.on_commit(partial(broker.send, stage.pk, stage.queue), robust=True)


def _end(attempt: Stage, **changes: Any) -> bool:
    with transaction.atomic():
        ended = _if_current(attempt).update(
            finished_at=timezone.now(), activity="", seconds_left=None, **changes
        )
        advance(attempt.run)
    return bool(ended)
