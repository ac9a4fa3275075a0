"""A run, as the templates want it."""

import shlex
from functools import cached_property

from frontend.sentences import headline, nouns_of
from tasks.models import Run, Stage, Status
from worldmaps.analyses.plan import default_settings
from worldmaps.sources.catalog import SourceEntry, named_sources
from worldmaps.worlds.catalog import WORLDS, WorldEntry
from worldmaps.worlds.othello.world import Othello


class RunView:
    """Stored runs outlive the catalogues, so a source or world may be missing from them."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.done = run.finished_stages()
        self.source: SourceEntry | None = named_sources().get(run.source)
        self.world: WorldEntry | None = WORLDS.get(run.world)

    @cached_property
    def sentence(self) -> str:
        summaries = {name: stage.summary for name, stage in self.done.items()}
        return headline(summaries, nouns_of(self.run.world))

    @property
    def has_boards(self) -> bool:
        return self.world is not None and issubclass(self.world.kind, Othello)

    @property
    def has_picture(self) -> bool:
        return ("probes" if self.has_boards else "reconstruction") in self.done

    @property
    def current(self) -> Stage | None:
        return next((s for s in self.run.stages.all() if s.status == Status.RUNNING), None)

    @property
    def provenance(self) -> Stage | None:
        """A finished stage that knows both hashes."""
        return next((stage for stage in self.done.values() if stage.source_hash), None)

    @property
    def failures(self) -> list[Stage]:
        return [stage for stage in self.run.stages.all() if stage.status == Status.FAILED]

    @property
    def notes(self) -> list[str]:
        return [note for stage in self.done.values() for note in stage.summary["notes"]]

    @property
    def state(self) -> str:
        """Changes whenever a stage's status does, so that a page knows what to redraw."""
        return " ".join(stage.status for stage in self.run.stages.all())

    @property
    def command(self) -> str:
        run = self.run
        words = ["python", "manage.py", "analyze", run.source, "--world", run.world]
        words += ["--only", ",".join(run.settings), "--seed", str(run.seed)]
        for name, values in run.settings.items():
            defaults = default_settings(self.world.kind, name) if self.world else {}
            for key, value in values.items():
                words += ["--set", f"{name}.{key}={value}"] if value != defaults.get(key) else []
        return shlex.join(words)
