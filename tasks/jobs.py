"""The Celery tasks."""

from typing import Any

from tasks.broker import ANSWER_QUESTION, IMPORT_UPLOAD, RUN_STAGE, app
from tasks.execution import execute
from tasks.live import respond
from tasks.uploads import importing


@app.task(name=RUN_STAGE, bind=True)
def run_stage(task: Any, stage_id: int) -> None:
    execute(stage_id, task.request.hostname)


@app.task(name=ANSWER_QUESTION)
def answer_question(question_id: str) -> None:
    respond(question_id)


@app.task(name=IMPORT_UPLOAD)
def import_upload(upload_id: str) -> None:
    importing.import_upload(upload_id)
