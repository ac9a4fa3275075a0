"""The gallery's examples."""

from django.contrib.auth.models import User
from django.db import transaction

from tasks import transitions
from tasks.models import Run, Stage, Status
from tasks.runs import create_run
from worldmaps.sources.catalog import named_sources

# The first needs no download, so that there is soon something to see on any machine.
EXAMPLES = (
    "midtown-shortest",
    "published-random",
    "othello-gpt",
    "published-shortest",
    "published-noisy",
    "lower-manhattan-shortest",
)


@transaction.atomic
def add_examples(owner: User) -> None:
    """Add those that are missing, and replace those that failed, as for want of a network."""
    User.objects.select_for_update(no_key=True).get(pk=owner.pk)  # servers may start together
    for name in EXAMPLES:
        earlier = Run.objects.filter(example=name)  # several, if the admin has repeated it
        if any(run.status != Status.FAILED for run in earlier):
            continue
        earlier.filter(links=None, reruns=None, rerun_of=None).delete()  # nothing depends on these
        create_run(owner, name, named_sources()[name].worlds[0], public=True, example=name)


def start_next_example() -> None:
    """One at a time, so that neither the first picture nor a user's run waits for them all."""
    stages = Stage.objects.exclude(run__example="")
    if not stages.filter(status__in=(Status.QUEUED, Status.RUNNING)).exists():
        waiting = stages.filter(status=Status.WAITING).order_by("pk").first()
        if waiting:
            transitions.advance(waiting.run)
