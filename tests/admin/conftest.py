import pytest
from django.test import Client

from tests.harness.site import django_db_modify_db_settings, other, owner, queue, start, upload

__all__ = ["django_db_modify_db_settings", "other", "owner", "queue", "start", "upload"]


@pytest.fixture
def boss(queue, django_user_model):
    return django_user_model.objects.create_superuser("ada")


@pytest.fixture
def admin(boss):
    client = Client()
    client.force_login(boss)
    return client
