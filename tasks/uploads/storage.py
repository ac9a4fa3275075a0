"""Uploads in Django's storage: as they came, until imported, and then once for each content."""

import shutil
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from uuid import UUID

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction

from tasks.models import UNFINISHED, Artifact, Upload
from worldmaps.checkpoints.converting import file_hash
from worldmaps.errors import WorldMapsError

INCOMING = "incoming"
STRAY_SECONDS = 24 * 3600


class _Movable(File):  # type: ignore[type-arg]
    """Storage on the same disk moves such a file, where it would copy another."""

    def temporary_file_path(self) -> str:
        return str(self.name)


def scratch_folder() -> Path:
    folder = Path(settings.FILE_UPLOAD_TEMP_DIR)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def incoming_name(upload_id: UUID, number: int) -> str:
    return f"{INCOMING}/{upload_id}.{number}"


def discard_incoming(upload: Upload) -> None:
    for number in range(len(upload.origin.get("files", ()))):
        default_storage.delete(incoming_name(upload.pk, number))


def put(path: Path) -> Artifact:
    """Move the file into storage under a free name. `adopt` the result, or delete its file."""
    digest, size = file_hash(path), path.stat().st_size
    with path.open("rb") as file:
        name = default_storage.save(f"uploads/{digest}", _Movable(file, str(path)))
    return Artifact(sha256=digest, file=name, size=size)


def adopt(fresh: Artifact) -> Artifact:
    """Inside a transaction. If the same content is stored already, the new copy goes."""
    known = Artifact.objects.filter(pk=fresh.pk).first()
    name, new_name = str(known.file.name) if known else "", str(fresh.file.name)
    if known and name != new_name and default_storage.exists(name):
        transaction.on_commit(partial(default_storage.delete, new_name))
        return known
    values = {"file": new_name, "size": fresh.size}
    return Artifact.objects.update_or_create(pk=fresh.pk, defaults=values)[0]


def release(content: Artifact | None) -> None:
    """Inside a transaction. Deletes content that nothing uses any more."""
    if content and not (content.uploads.exists() or content.stages.exists()):
        transaction.on_commit(partial(default_storage.delete, str(content.file.name)))
        content.delete()


def path_of(upload: Upload) -> Path:
    assert upload.content is not None
    path = Path(upload.content.file.path)
    if not path.is_file():
        raise WorldMapsError(f"The stored file of {upload.name} is missing. Upload it again.")
    return path


def tidy() -> None:
    """Remove what a killed worker or web server has left."""
    for path in scratch_folder().iterdir():
        with suppress(FileNotFoundError):
            if path.is_dir():  # named by the upload that it is for
                active = Upload.objects.filter(status__in=UNFINISHED).values_list("pk", flat=True)
                if path.name.partition(".")[0] not in map(str, active):
                    shutil.rmtree(path, ignore_errors=True)
            elif path.stat().st_mtime < time.time() - STRAY_SECONDS:
                path.unlink()
