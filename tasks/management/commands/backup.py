import os
import sys
from argparse import ArgumentParser
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from tasks.backups.archive import Manifest
from tasks.backups.failures import explained
from tasks.backups.writing import back_up
from tasks.management import base
from worldmaps.errors import WorldMapsError


class Command(base.Command):
    help = "Write the database and every stored file to one archive. The server may be running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", metavar="FILE", help="a new file, or - for standard output")

    def handle(self, *args: Any, file: str, **options: Any) -> None:
        with explained("No backup was made"):
            manifest = _to_output() if file == "-" else _to_file(Path(file))
        base.erase_progress()
        self.stderr.write(f"Backed up the database and {len(manifest.files):,} files.")


def _to_output() -> Manifest:
    if sys.stdout.isatty():
        raise WorldMapsError("A backup is not text. Redirect the output, or name a file.")
    return back_up(sys.stdout.buffer, base.ProgressLine())


def _to_file(path: Path) -> Manifest:
    if path.exists():
        raise WorldMapsError(f"{path} exists already. Name a new file.")
    if not path.parent.is_dir():
        raise WorldMapsError(f"There is no folder {path.parent}.")
    # Readable by this user alone, and under its name only once it is whole.
    with NamedTemporaryFile(dir=path.parent, suffix=".draft", delete=False) as draft:
        try:
            manifest = back_up(draft, base.ProgressLine())
            draft.flush()
            os.fsync(draft.fileno())
            Path(draft.name).rename(path)
        finally:
            Path(draft.name).unlink(missing_ok=True)
    return manifest
