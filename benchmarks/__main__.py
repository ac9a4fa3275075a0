import os
import platform
import sys
from importlib import import_module

NAMES = ("checkpoints", "library", "othello", "pages", "planted", "rides")

os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # as frontend/cli.py does
print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
for name in sys.argv[1:] or NAMES:
    for label, figure in import_module(f"benchmarks.{name}").measure():
        print(f"{label:<72}{figure}", flush=True)
