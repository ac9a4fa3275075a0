from django.apps import AppConfig

from worldmaps.startup import relax_collector


class TasksConfig(AppConfig):
    name = "tasks"

    def ready(self) -> None:
        from tasks import checks  # noqa: F401 - registers them

        relax_collector()
