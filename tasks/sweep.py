"""Recover the work that a dead worker or a broker has lost."""

import logging
import time
from collections.abc import Callable
from datetime import timedelta

from django.conf import settings
from django.db import DatabaseError, transaction
from django.db.models import Q
from django.utils import timezone

from tasks import transitions
from tasks.examples import start_next_example
from tasks.heartbeat import live_workers
from tasks.live import forget_old_questions
from tasks.models import Stage, Status, Worker
from tasks.throttles import forget_old_tallies
from tasks.uploads import lifecycle

SWEEP_SECONDS = 0.5
GRACE_SECONDS = 3
# A queued stage's message is presumed lost soon if a worker is idle, and much later if none is.
RESEND_IF_IDLE = timedelta(seconds=5)
RESEND_IF_BUSY = timedelta(minutes=2)
FORGET_WORKERS = timedelta(days=1)

logger = logging.getLogger(__name__)


class Sweeper:
    """Sweeps again and again. After a gap, as when a laptop wakes, every worker looks silent,
    so they get a moment to be heard."""

    def __init__(self, clock: Callable[[], float] = time.time) -> None:
        self._clock = clock
        self._last = self._awake_since = clock()

    def __call__(self) -> None:
        now = self._clock()
        if now - self._last > GRACE_SECONDS:
            self._awake_since = now
        sweep(trust_silence=now - self._awake_since > GRACE_SECONDS)
        self._last = self._clock()


def sweep(trust_silence: bool = True) -> None:
    """Safe to run from any number of processes at once."""
    try:
        if trust_silence:
            _requeue_silent_stages()
        _resend_lost_messages()
        lifecycle.recover(trust_silence)
        start_next_example()
        forget_old_questions()
        forget_old_tallies()
        gone = Worker.objects.filter(seen_at__lt=timezone.now() - FORGET_WORKERS)
        if gone.exists():
            gone.delete()
    except DatabaseError as error:
        logger.warning("The sweep could not use the database: %s", error)


def release_worker(name: str, died: bool) -> None:
    """For a supervisor that knows a worker has gone, and need not wait for its silence."""
    for stage in Stage.objects.filter(status=Status.RUNNING, worker=name):
        (transitions.lose if died else transitions.interrupt)(stage)
    Worker.objects.filter(name=name).delete()


@transaction.atomic  # so that no heartbeat lands between the check and the re-queueing
def _requeue_silent_stages() -> None:
    since = timezone.now() - timedelta(seconds=settings.STALE_SECONDS)
    for stage in Stage.objects.filter(status=Status.RUNNING, heartbeat_at__lt=since):
        logger.warning("Worker %s went silent during %s.", stage.worker, stage)
        transitions.lose(stage)


def _resend_lost_messages() -> None:
    now = timezone.now()
    busy = set(Stage.objects.filter(status=Status.RUNNING).values_list("worker", flat=True))
    overdue = Q(pk__in=[])
    for worker in live_workers():
        patience = RESEND_IF_BUSY if worker.name in busy else RESEND_IF_IDLE
        overdue |= Q(queue__in=worker.queues, sent_at__lt=now - patience)
    for stage in Stage.objects.filter(overdue, status=Status.QUEUED).order_by("pk"):
        transitions.send_again(stage)
