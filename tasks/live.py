"""Questions that need a model at once. A row is made, a worker of its own answers, a page polls."""

import logging
from datetime import timedelta
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from tasks import artifacts, broker
from tasks.catalog import existing, load_run_world, open_run_source
from tasks.columns import fitted
from tasks.execution import explain
from tasks.models import LIVE_QUEUE, LiveQuestion, Run, Stage, Status
from worldmaps.analyses.questions import Question
from worldmaps.errors import WorldMapsError

if TYPE_CHECKING:
    from worldmaps.probing.steering import Dose
    from worldmaps.probing.stored import Reader

LIFETIME = timedelta(minutes=2)
MOST_WAITING = 50
MODELS_KEPT = 4

logger = logging.getLogger(__name__)


class BusyError(WorldMapsError):
    pass


@transaction.atomic
def ask(run: Run, question: Question, guest: bool = False) -> LiveQuestion:
    """Guests may fill only half of the queue."""
    if "probes" not in run.finished_stages():
        raise WorldMapsError("This run has no probes to ask.")
    if "source" in run.given:
        existing(run.source_upload, run.given["source"])
    if LiveQuestion.objects.filter(status=Status.QUEUED).count() >= MOST_WAITING / (1 + guest):
        raise BusyError("Too many questions are waiting already. Try again in a moment.")
    row = LiveQuestion.objects.create(run=run, question=question.model_dump())
    transaction.on_commit(partial(broker.send, str(row.pk), LIVE_QUEUE), robust=True)
    return row


def may_be_asked() -> bool:
    return Stage.objects.filter(name="probes", status__in=(Status.RUNNING, Status.DONE)).exists()


def respond(question_id: str | UUID) -> None:
    rows = LiveQuestion.objects.filter(pk=question_id)
    if not rows.filter(status=Status.QUEUED).update(status=Status.RUNNING):
        return
    try:
        rows.update(status=Status.DONE, answer=_answer(rows.get()))
    except Exception as error:
        if not isinstance(error, WorldMapsError):
            logger.exception("A live question failed.")
        rows.update(status=Status.FAILED, **fitted(LiveQuestion, error=explain(error)))


def forget_old_questions() -> None:
    old = LiveQuestion.objects.filter(created_at__lt=timezone.now() - LIFETIME)
    if old.exists():  # a write would take the database's lock at every sweep
        old.delete()


def _answer(row: LiveQuestion) -> dict[str, Any]:
    from worldmaps.probing.questions import answer  # loads torch

    stages = row.run.finished_stages()
    dose = _dose(stages["interventions"]) if "interventions" in stages else None
    return answer(_reader(stages["probes"]), dose, Question.model_validate(row.question))


@lru_cache(MODELS_KEPT)
def _reader(probes: Stage) -> "Reader":
    from worldmaps.probing.stored import Reader

    run = probes.run
    model = open_run_source(run, load_run_world(run))
    if model.fingerprint != probes.source_hash:
        raise WorldMapsError(
            f"{run.source} has changed since these probes were fitted. Run it again."
        )
    return Reader.of(model, artifacts.load(probes).arrays)


def _dose(interventions: Stage) -> "Dose":
    from worldmaps.probing.steering import Dose

    return Dose(**artifacts.details(interventions)["conditions"][0]["dose"])
