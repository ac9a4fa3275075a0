"""Results in Django's storage, addressed by content."""

import hashlib
from functools import lru_cache
from typing import Any

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from tasks.models import Artifact, Stage
from worldmaps.analyses.result import Result
from worldmaps.errors import WorldMapsError


class DamagedArtifactError(WorldMapsError):
    pass


def store(result: Result) -> Artifact:
    data = result.to_bytes()
    digest = hashlib.sha256(data).hexdigest()
    known = Artifact.objects.filter(pk=digest).first()
    if known and _read(known) is not None:
        return known
    # If a killed writer left half a file under this name, the storage picks another.
    name = default_storage.save(f"{digest[:2]}/{digest}.safetensors", ContentFile(data))
    values = {"file": name, "size": len(data)}
    return Artifact.objects.update_or_create(pk=digest, defaults=values)[0]


def load(stage: Stage) -> Result:
    assert stage.artifact is not None
    data = _read(stage.artifact)
    if data is None:
        raise DamagedArtifactError(
            f"The stored result of the {stage.name} stage is missing or damaged "
            f"({stage.artifact.file.name}). Run it again to restore it."
        )
    return Result.from_bytes(data)


def details(stage: Stage) -> dict[str, Any]:
    """The JSON part of a result, kept in memory because a page asks again and again."""
    return _details(stage.artifact_id, stage)


@lru_cache(64)
def _details(_digest: str, stage: Stage) -> dict[str, Any]:
    return load(stage).details


def _read(artifact: Artifact) -> bytes | None:
    try:
        with default_storage.open(str(artifact.file.name)) as file:
            data: bytes = file.read()
    except FileNotFoundError:
        return None
    return data if hashlib.sha256(data).hexdigest() == artifact.sha256 else None
