"""`manage.py`, and the installed `worldmaps` command."""

import os
import sys

from django.core.management import execute_from_command_line

from tasks.home import prepare_home
from worldmaps.errors import WorldMapsError

STATELESS = {"analyze", "predict", "train", "help", "version", "--help", "-h", "--version"}


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "worldmaps.settings"
    # By default torch's threads spin while they wait for each other. If anything else wants
    # a core, such as a browser, that makes a model more than ten times slower.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    try:
        if sys.argv[1:] and sys.argv[1] not in STATELESS:
            prepare_home()
        execute_from_command_line(sys.argv)
    except WorldMapsError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:  # as with `| head`; the redirect quiets Python's last flush
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
