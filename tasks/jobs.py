"""The Celery tasks."""

from typing import Any

from tasks.broker import ANSWER_QUESTION, RUN_STAGE, app
from tasks.execution import execute
from tasks.live import respond


@app.task(name=RUN_STAGE, bind=True)
def run_stage(task: Any, stage_id: int) -> None:
    execute(stage_id, task.request.hostname)


@app.task(name=ANSWER_QUESTION)
def answer_question(question_id: str) -> None:
    respond(question_id)
