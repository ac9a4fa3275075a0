"""The time and memory of one whole command."""

import os
import subprocess
import sys
import time
from pathlib import Path

MANAGE = str(Path(__file__).parents[1] / "manage.py")


def timed(*arguments: str, status: int = 0) -> str:
    """The memory is the most that it or any one of its children held, mapped files included."""
    began = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, MANAGE, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, ended, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(ended) != status:
        raise RuntimeError(f"{' '.join(arguments)} did not exit with {status}")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return f"{time.perf_counter() - began:.1f} s, {peak / 1e9:.2f} GB at most"
