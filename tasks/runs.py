"""Making runs."""

from collections.abc import Iterable
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from tasks import transitions
from tasks.models import Queue, Run, Stage
from worldmaps.analyses.plan import ANALYSES, Overrides, check_seed, plan
from worldmaps.errors import WorldMapsError
from worldmaps.sources.catalog import named_sources
from worldmaps.worlds.catalog import find_world


@transaction.atomic
def create_run(
    owner: User,
    source: str,
    world: str,
    *,
    only: Iterable[str] | None = None,
    settings: Overrides | None = None,
    seed: int = 0,
    title: str = "",
    **fields: Any,
) -> Run:
    """Record a run, with its stages waiting."""
    # Named sources only: a path here would let a user read the worker's files.
    entry = named_sources().get(source)
    if entry is None:
        raise WorldMapsError(f"There is no source called {source!r}.")
    kind = find_world(world).kind
    entry.check_world(world)
    check_seed(seed)
    steps = plan(kind, only, settings, entry.has_activations)
    run = Run.objects.create(
        owner=owner,
        title=title or entry.title,
        source=source,
        world=world,
        seed=seed,
        settings={
            step.analysis.name: step.settings.model_dump()
            for step in steps
            if step.analysis.name in ANALYSES
        },
        **fields,
    )
    Stage.objects.bulk_create(
        Stage(
            run=run,
            name=step.analysis.name,
            position=position,
            inputs=list(step.analysis.inputs),
            settings=step.settings.model_dump(),
            queue=Queue.GPU if step.analysis.uses_model and not entry.download else Queue.CPU,
        )
        for position, step in enumerate(steps)
    )
    return run


@transaction.atomic
def start_run(owner: User, source: str, world: str, **options: Any) -> Run:
    run = create_run(owner, source, world, **options)
    transitions.advance(run)
    return run


def run_again(run: Run, owner: User) -> Run:
    """A new, private run of the same request. The old one stays whole."""
    return start_run(
        owner,
        run.source,
        run.world,
        only=run.settings,
        settings=run.settings,
        seed=run.seed,
        title=run.title,
        rerun_of=run,
    )
