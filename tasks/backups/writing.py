"""Back up an installation that may be in use."""

import logging
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO
from zipfile import ZipFile

from django.core.files.storage import default_storage
from django.db.models import FileField
from django.utils import timezone

from tasks.backups import archive, tables
from tasks.models import UNFINISHED
from tasks.uploads.storage import incoming_name
from worldmaps.errors import WorldMapsError
from worldmaps.progress import Progress
from worldmaps.version import VERSION

MOST_TRIES = 10

logger = logging.getLogger(__name__)


def back_up(target: IO[bytes], progress: Progress) -> archive.Manifest:
    migrations = tables.applied_migrations()
    if not any(app == "tasks" for app, _ in migrations):
        raise WorldMapsError(
            "There is nothing to back up here. Check WORLDMAPS_HOME and DATABASE_URL."
        )
    if tables.unknown(migrations):
        raise WorldMapsError("A later World Maps has used this database. Back it up with that one.")
    kept = {k: model for k, model in tables.after(migrations).items() if k not in tables.PASSING}
    with ZipFile(target, "w") as zipped, TemporaryDirectory() as name:
        folder = Path(name)
        files = _copy_one_moment(kept, folder, zipped, progress)
        hashes = {}
        for label in kept:
            with (folder / label).open("rb") as rows:
                hashes[label] = archive.add(zipped, archive.table_member(label), rows)
        manifest = archive.Manifest(
            format=archive.FORMAT,
            version=VERSION,
            made_at=timezone.now(),
            migrations=migrations,
            tables=hashes,
            files=files,
        )
        archive.add(zipped, archive.MANIFEST, BytesIO(manifest.model_dump_json(indent=1).encode()))
    return manifest


def _copy_one_moment(
    kept: tables.Tables, folder: Path, zipped: ZipFile, progress: Progress
) -> dict[str, str]:
    """Rows go to the folder and their files to the archive. Returns the files' hashes.

    A stored file never changes, but may be deleted before its turn. Then the rows are read again,
    and only the files that are new to them are copied.
    """
    copied: dict[str, str] = {}
    missed_before: set[str] = set()
    for _ in range(MOST_TRIES):
        with tables.one_moment():
            for label, model in kept.items():
                with (folder / label).open("wb") as rows:
                    tables.dump(model, rows)
            needed = _files_of(kept)
        for number, name in enumerate(sorted(needed - copied.keys())):
            progress(number / len(needed), "Copying files")
            try:
                source = default_storage.open(name)
            except FileNotFoundError:
                continue
            with source:
                copied[name] = archive.add(zipped, archive.FILES + name, source)
        missed = needed - copied.keys()
        if missed <= missed_before:
            for name in sorted(missed):
                logger.warning("%s is missing from the storage, and so from the backup.", name)
            return {name: copied[name] for name in sorted(needed - missed)}
        missed_before = missed
    raise WorldMapsError("Files kept being deleted during the backup. Try again.")


def _files_of(kept: tables.Tables) -> set[str]:
    names: set[str] = set()
    for model in kept.values():
        for field in model._meta.concrete_fields:
            if isinstance(field, FileField):
                names.update(filter(None, model._base_manager.values_list(field.name, flat=True)))
    if uploads := kept.get("tasks.upload"):
        unopened = uploads._base_manager.filter(status__in=UNFINISHED, content=None)
        for pk, origin in unopened.values_list("pk", "origin"):
            names.update(incoming_name(pk, n) for n in range(len(origin.get("files", ()))))
    return names
