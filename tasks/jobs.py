"""The one Celery task."""

from typing import Any

from tasks.broker import RUN_STAGE, app
from tasks.execution import execute


@app.task(name=RUN_STAGE, bind=True)
def run_stage(task: Any, stage_id: int) -> None:
    execute(stage_id, task.request.hostname)
