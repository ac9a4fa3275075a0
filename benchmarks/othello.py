"""The Othello analyses at their default settings, each as a whole process."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from worldmaps.networks.formats.native import save_model
from worldmaps.networks.gpt import GPT
from worldmaps.networks.shape import GPTShape
from worldmaps.worlds.catalog import load_world

PUBLISHED_SIZE = GPTShape(layers=8, width=512, heads=8, context=59)


def measure() -> Iterator[tuple[str, str]]:
    yield "The four analyses of othello-gpt", _analyze("othello-gpt")
    with tempfile.TemporaryDirectory() as folder:
        path, world = Path(folder, "model.safetensors"), load_world("othello")
        save_model(path, GPT.fresh(PUBLISHED_SIZE, len(world.tokens), seed=0), world)
        label = "Probes and interventions of a network with 8 layers of width 512"
        yield label, _analyze(str(path), "--only", "interventions")


def _analyze(*arguments: str) -> str:
    manage = str(Path(__file__).parents[1] / "manage.py")
    began = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, manage, "analyze", *arguments, "--world", "othello"],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"analyze {' '.join(arguments)} failed")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return f"{time.perf_counter() - began:.0f} s, {peak / 1e9:.1f} GB at most"
