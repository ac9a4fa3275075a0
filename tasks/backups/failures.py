"""One clear line for a disk, database or bucket that fails half-way."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

from boto3.exceptions import Boto3Error
from botocore.exceptions import BotoCoreError, ClientError
from django.db import Error

from worldmaps.errors import WorldMapsError


@contextmanager
def explained(outcome: str) -> Iterator[None]:
    """SIGTERM acts as Ctrl-C does meanwhile, so that what was begun is undone."""
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    except (OSError, Error, Boto3Error, BotoCoreError, ClientError) as error:
        why = str(error).partition("\n")[0].rstrip(".")
        raise WorldMapsError(f"{outcome}: {why}.") from error
    finally:
        signal.signal(signal.SIGTERM, before)
