from typing import Any

from tasks.management import base
from tasks.sweep import SWEEP_SECONDS, Sweeper


class Command(base.Command):
    help = "Keep re-queueing the stages of dead workers. Needed only where 'serve' is not running."

    def handle(self, *args: Any, **options: Any) -> None:
        base.require_database()
        stop, sweep = base.stop_requested(), Sweeper()
        self.stderr.write("Watching for stages that have lost their worker. Ctrl-C stops.")
        while not stop.wait(SWEEP_SECONDS):
            sweep()
