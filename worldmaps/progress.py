"""How long work reports where it is."""

from collections.abc import Callable

# Takes the share done, from 0 to 1, and what is happening. It may raise to cancel the work.
Progress = Callable[[float, str], None]


def silent(share: float, activity: str) -> None:
    """The default progress callback."""


def part(progress: Progress, start: float, end: float, label: str | None = None) -> Progress:
    """Map a sub-task's 0 to 1 onto `start` to `end` of its parent, perhaps under a new label."""
    return lambda share, activity: progress(start + share * (end - start), label or activity)
