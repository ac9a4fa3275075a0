"""Making a run public, and unguessable links to a private one."""

import re
import secrets
from datetime import timedelta

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from tasks.lineage import descendants
from tasks.models import Run, ShareLink, Status
from worldmaps.errors import WorldMapsError

TOKEN_PATTERN = "[0-9a-z]{26}"  # 134 random bits, and nothing that a chat program would cut off
MOST_LINKS = 20
MOST_DAYS = 3650
_LETTERS = "0123456789abcdefghijklmnopqrstuvwxyz"


def is_token(text: str) -> bool:
    return bool(re.fullmatch(TOKEN_PATTERN, text))


def live_links() -> QuerySet[ShareLink]:
    return ShareLink.objects.filter(Q(expires_at=None) | Q(expires_at__gt=timezone.now()))


@transaction.atomic
def set_public(run: Run, public: bool) -> None:
    """An admin's re-runs are public only because this one was, so they are withdrawn with it."""
    run.public = public
    run.save(update_fields=["public"])
    if not public:
        descendants(run).exclude(requested_by=run.owner_id).update(public=False)
        if run.example and run.status == Status.DONE:  # or the one that it replaced would return
            Run.objects.filter(example=run.example).update(public=False)


def create_link(run: Run, days: float | None = None) -> ShareLink:
    """With no `days` it lasts until it is deleted."""
    if days is not None and not 0 < days <= MOST_DAYS:
        raise WorldMapsError(f"A link lasts for more than 0 days, and at most {MOST_DAYS:,}.")
    run.links.filter(expires_at__lte=timezone.now()).delete()
    if run.links.count() >= MOST_LINKS:
        raise WorldMapsError(f"A run has at most {MOST_LINKS} links. Revoke one first.")
    return run.links.create(
        token="".join(secrets.choice(_LETTERS) for _ in range(26)),
        expires_at=None if days is None else timezone.now() + timedelta(days=days),
    )
