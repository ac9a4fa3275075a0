"""A generated key that outlives a container, and is the same on every web server."""

from django.conf import settings
from django.db import connection

from tasks.models import SecretKey


def use_shared_key() -> None:
    """Call it before anything is signed. The first server to start gives the others its key."""
    if connection.vendor != "sqlite" and not settings.GIVEN_SECRET_KEY:
        row, _ = SecretKey.objects.get_or_create(pk=1, defaults={"value": settings.SECRET_KEY})
        settings.SECRET_KEY = row.value
