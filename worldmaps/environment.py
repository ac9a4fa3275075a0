"""The environment variables that the library reads. Django's are in `settings.py`."""

import os
from pathlib import Path


def home() -> Path:
    """The folder that holds all state: database, results and downloads."""
    return Path(os.environ.get("WORLDMAPS_HOME") or "~/.worldmaps").expanduser().resolve()


def data_mirror() -> str | None:
    return os.environ.get("WORLDMAPS_DATA_MIRROR") or None


def offline() -> bool:
    return os.environ.get("WORLDMAPS_OFFLINE", "").lower() in {"1", "true", "yes", "on"}


def device_name() -> str | None:
    return os.environ.get("WORLDMAPS_DEVICE") or None
