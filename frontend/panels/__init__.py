"""A panel shows one analysis's numbers: a module here, and a template of the same name."""

from collections.abc import Callable
from typing import Any

from frontend.panels import reconstruction, validity
from tasks.models import Run, Stage

PANELS: dict[str, Callable[[Stage], dict[str, Any]]] = {
    "reconstruction": reconstruction.context,
    "validity": validity.context,
}


def panels_of(run: Run) -> list[dict[str, Any]]:
    return [
        {"template": f"frontend/panels/{name}.html", "stage": stage} | PANELS[name](stage)
        for name, stage in run.finished_stages().items()
        if name in PANELS
    ]
