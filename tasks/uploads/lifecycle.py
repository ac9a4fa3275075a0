"""Every change of an upload's status. As with stages, each is one conditional UPDATE.

queued -> running -> done or failed; a correction takes done back to queued.
"""

from collections.abc import Sequence
from datetime import timedelta
from functools import partial
from pathlib import PurePosixPath
from typing import Any
from uuid import UUID

from django.conf import settings
from django.contrib.auth.models import User
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from tasks import broker, transitions
from tasks.models import UNFINISHED, UPLOAD_QUEUE, Artifact, Run, Status, Upload
from tasks.uploads import storage
from worldmaps.checkpoints.hub import Address
from worldmaps.checkpoints.locating import weights_among
from worldmaps.errors import WorldMapsError
from worldmaps.intake import limits

KEEP_FAILURES = timedelta(days=1)
RESEND = timedelta(seconds=10)


def receive(
    owner: User, files: Sequence["UploadedFile[bytes]"], hub: Address | None = None, world: str = ""
) -> Upload:
    limits.BYTES.check(sum(file.size or 0 for file in files), "The upload takes")
    names = [str(file.name) for file in files]
    for name in {name for name in names if names.count(name) > 1}:
        raise WorldMapsError(f"Two of the files are called {name}. Give one, or zip their folder.")
    main = [*weights_among([PurePosixPath(name) for name in names]), *names, None][0]
    upload = Upload(
        owner=owner,
        name=(hub.repository if hub else str(main))[:120],
        origin={"files": [{"name": file.name, "size": file.size} for file in files]},
        wanted={"world": world},
        sent_at=timezone.now(),
    )
    if hub:
        upload.origin["hub"] = str(hub)
    try:
        for number, file in enumerate(files):
            default_storage.save(storage.incoming_name(upload.pk, number), file)
        upload.save()
    except BaseException:
        storage.discard_incoming(upload)
        raise
    _send(upload.pk)
    return upload


def correct(upload: Upload, wanted: dict[str, Any]) -> None:
    """Examine it again, with these choices of the user's. Runs already made keep theirs."""
    _queue(upload, Upload.objects.filter(pk=upload.pk, status=Status.DONE), wanted=wanted, error="")


@transaction.atomic
def delete(upload: Upload) -> None:
    """Finished runs stay whole. Those that still need it are cancelled."""
    needing = Q(source_upload=upload) | Q(world_upload=upload)
    for run in Run.objects.filter(needing, stages__status__in=UNFINISHED).distinct():
        transitions.cancel(run)
    current = Upload.objects.filter(pk=upload.pk).first()
    if current:
        current.delete()
        storage.release(current.content)
        transaction.on_commit(partial(storage.discard_incoming, upload))


@transaction.atomic
def claim(upload_id: str | UUID) -> Upload | None:
    rows = Upload.objects.filter(pk=upload_id)
    changes = {"attempt": F("attempt") + 1, "heartbeat_at": timezone.now()}
    claimed = rows.filter(status=Status.QUEUED).update(status=Status.RUNNING, **changes)
    return rows.get() if claimed else None


def beat(attempt: Upload, progress: float = 0, activity: str = "", **_rest: Any) -> bool:
    """Returns whether this attempt should go on."""
    changes = {"progress": progress, "activity": activity[:200], "heartbeat_at": timezone.now()}
    return bool(_if_current(attempt).update(**changes))


@transaction.atomic
def finish(attempt: Upload, content: Artifact | None, **outputs: Any) -> None:
    if not _if_current(attempt).exists():
        if content:
            default_storage.delete(str(content.file.name))
        return
    outputs |= {"content": storage.adopt(content)} if content else {}
    _end(attempt, status=Status.DONE, **outputs)


@transaction.atomic
def fail(attempt: Upload, error: str) -> None:
    """A correction that fails leaves the upload as it was."""
    status = Status.DONE if attempt.content_id else Status.FAILED
    _end(attempt, status=status, error=error, wanted=attempt.findings.get("wanted", {}))


def recover(trust_silence: bool) -> None:
    """The sweep's part: imports whose worker or message was lost, and old failures."""
    now = timezone.now()
    silent = now - timedelta(seconds=settings.STALE_SECONDS)
    for upload in Upload.objects.filter(status__in=(*UNFINISHED, Status.FAILED)).defer("facts"):
        same = Upload.objects.filter(pk=upload.pk, status=upload.status, attempt=upload.attempt)
        if upload.status == Status.FAILED and upload.created_at < now - KEEP_FAILURES:
            same.delete()
        elif upload.status == Status.QUEUED and upload.sent_at < now - RESEND:
            _queue(upload, same)
        elif upload.status == Status.RUNNING and trust_silence:
            if upload.heartbeat_at and upload.heartbeat_at >= silent:
                continue
            if (lost := upload.lost_attempts + 1) < transitions.MOST_LOST_ATTEMPTS:
                _queue(upload, same.filter(heartbeat_at__lt=silent), lost_attempts=lost)
            else:
                fail(upload, f"The worker died {lost} times while it was opening this.")
    storage.tidy()


def _if_current(attempt: Upload) -> QuerySet[Upload]:
    return Upload.objects.filter(pk=attempt.pk, status=Status.RUNNING, attempt=attempt.attempt)


def _end(attempt: Upload, **changes: Any) -> None:
    if _if_current(attempt).update(progress=0, activity="", lost_attempts=0, **changes):
        storage.discard_incoming(attempt)


def _queue(upload: Upload, condition: QuerySet[Upload], **changes: Any) -> None:
    if condition.update(status=Status.QUEUED, sent_at=timezone.now(), **changes):
        _send(upload.pk)


def _send(upload_id: UUID) -> None:
    transaction.on_commit(partial(broker.send, str(upload_id), UPLOAD_QUEUE), robust=True)
