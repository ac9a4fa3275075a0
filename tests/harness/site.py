"""Fixtures for tests that use the database in this process, with a list for a broker."""

from pathlib import Path

import pytest
from django.conf import settings

from tasks import broker
from tasks.execution import execute
from tasks.runs import start_run

SMALL = {"reconstruction": {"rides": 60}, "validity": {"samples": 60, "true_sequences": 20}}


class Queue(list):
    def work(self, stages=100):
        for _ in range(stages):
            if self:
                execute(self.pop(0), "test-worker")


@pytest.fixture(scope="session")
def django_db_modify_db_settings():
    # In a file, as in production: heartbeats write from another thread.
    settings.DATABASES["default"]["TEST"]["NAME"] = str(Path(settings.HOME, "test.sqlite3"))


@pytest.fixture
def queue(transactional_db, monkeypatch, settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "artifacts"
    messages = Queue()
    monkeypatch.setattr(broker, "send", lambda stage_id, _queue: messages.append(stage_id))
    return messages


@pytest.fixture
def owner(queue, django_user_model):
    return django_user_model.objects.create_user("olive")


@pytest.fixture
def other(queue, django_user_model):
    return django_user_model.objects.create_user("otto")


@pytest.fixture
def start(owner):
    return lambda source="oracle", world="midtown", **options: start_run(
        owner, source, world, **{"settings": SMALL} | options
    )


def statuses(run):
    return " ".join(run.stages.values_list("status", flat=True))
