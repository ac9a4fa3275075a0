"""Fetch a model's files from the Hugging Face hub: its weights, config and vocabulary, no more."""

import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote

from worldmaps import environment
from worldmaps.checkpoints.locating import locate
from worldmaps.errors import DownloadError, WorldMapsError
from worldmaps.intake import limits
from worldmaps.progress import Progress, silent

PREFIX = "hf:"
_NAME = r"\w[\w.-]*"
_PLAIN = re.compile(rf"(?P<repository>{_NAME}/{_NAME})(@(?P<revision>{_NAME}))?([/:](?P<file>.+))?")
_LINK = re.compile(
    rf"(https?://)?(www\.)?(huggingface\.co|hf\.co)/(?P<repository>{_NAME}/{_NAME})"
    rf"(/(blob|resolve|tree)/(?P<revision>{_NAME})(/(?P<file>[^?#]+))?)?/?([?#].*)?"
)


@dataclass(frozen=True)
class Address:
    repository: str
    file: str | None = None  # or a folder
    revision: str | None = None

    @classmethod
    def parse(cls, text: str) -> "Address":
        """
        >>> Address.parse("hf:some/model@v2/weights/last.pt")
        Address(repository='some/model', file='weights/last.pt', revision='v2')
        """
        text = text.strip().removeprefix(PREFIX).rstrip("/")
        found = _LINK.fullmatch(text) or _PLAIN.fullmatch(text)
        if not found or ".." in text:
            raise WorldMapsError(f"{text[:80]!r} is not a hub id. One looks like ORG/NAME.")
        return cls(found["repository"], found["file"] and unquote(found["file"]), found["revision"])

    def __str__(self) -> str:
        revision, file = (
            f"@{self.revision}" * bool(self.revision),
            f"/{self.file}" * bool(self.file),
        )
        return f"{PREFIX}{self.repository}{revision}{file}"


def fetch(
    address: Address, cache: Path | None = None, progress: Progress = silent
) -> tuple[list[Path], str]:
    """The files, and the commit that they are from.

    With a `cache` of its own, for someone else's request, this machine's hub token is not sent.
    """
    if environment.offline():
        raise DownloadError(f"Cannot fetch {address}: WORLDMAPS_OFFLINE forbids downloads.")
    import huggingface_hub
    from huggingface_hub.utils.tqdm import tqdm

    received = total = 0

    class Relay(tqdm):
        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **options | {"disable": True})  # type: ignore[no-untyped-call]

        def update(self, n: float | None = 1) -> None:
            nonlocal received
            received += int(n or 0)
            limits.BYTES.check(received, f"{address} takes")  # in case the sizes were wrong
            progress(min(1, received / max(total, 1)), f"Fetched {received / limits.MB:,.0f} MB")

    api = huggingface_hub.HfApi(token=False if cache else None)
    progress(0.0, f"Looking up {address.repository}")
    try:
        info = api.model_info(address.repository, revision=address.revision, timeout=30)
        names = _wanted(address, [PurePosixPath(each.rfilename) for each in info.siblings or []])
        urls = (
            huggingface_hub.hf_hub_url(address.repository, name, revision=info.sha)
            for name in names
        )
        total = sum(api.get_hf_file_metadata(url=url).size or 0 for url in urls)
        limits.BYTES.check(total, f"{address} takes {total / limits.MB:,.0f} MB:")
        paths = [
            api.hf_hub_download(
                address.repository, name, revision=info.sha, cache_dir=cache, tqdm_class=Relay
            )
            for name in names
        ]
    except WorldMapsError:
        raise
    except Exception as error:  # the client's own errors, and those of its HTTP library
        if not type(error).__module__.startswith(("huggingface", "http", "builtins")):
            raise
        raise _explained(address, error) from error
    return [Path(path) for path in paths], str(info.sha)


def _wanted(address: Address, files: list[PurePosixPath]) -> list[str]:
    files = [path for path in files if not path.is_absolute() and ".." not in path.parts]
    named = [path for path in files if str(path) == address.file]
    if address.file and not named:
        inside = [path for path in files if path.is_relative_to(address.file)]
        if not inside:
            some = ", ".join(str(path) for path in files[:8] if not path.name.startswith("."))
            raise WorldMapsError(
                f"{address.repository} has no file called {address.file}. It has {some}."
            )
        files = inside
    found = locate(files, str(address), named)
    beside = [
        p for p in (found.config, found.vocabulary) if p and p.parent == found.weights[0].parent
    ]
    return [str(path) for path in (*found.weights, *beside)]


def _explained(address: Address, error: Exception) -> WorldMapsError:
    status = getattr(getattr(error, "response", None), "status_code", None)
    if type(error).__name__ == "GatedRepoError":
        why = "it is gated. Download it with your own account, then give the files"
    elif status in (401, 403, 404):
        why = "the hub has no such public model or revision. Check the spelling"
    elif status:
        why = f"the hub answered {status}. Try again later"
    else:
        why = f"the download failed ({type(error).__name__}). Check the network and the disk"
    return DownloadError(f"Cannot fetch {address}: {why}.")
