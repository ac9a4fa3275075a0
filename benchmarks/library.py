"""The library alone, warm."""

import time
from collections.abc import Callable, Iterator

from worldmaps.analyses.reconstruction import ReconstructionSettings, reconstruct
from worldmaps.randomness import Stream
from worldmaps.sources.catalog import open_model, open_source
from worldmaps.sources.recorded import Recording
from worldmaps.worlds.catalog import load_world
from worldmaps.worlds.streets.world import StreetWorld


def best_of_three(work: Callable[[], object]) -> str:
    def once() -> float:
        began = time.perf_counter()
        work()
        return time.perf_counter() - began

    return f"{min(once() for _ in range(3)):.2f} s"


def measure() -> Iterator[tuple[str, str]]:
    model = open_model("midtown-shortest", load_world("midtown"))
    seconds = best_of_three(lambda: model.sample(6400, Stream(0, "benchmark")))
    yield f"Sample 6,400 rides from midtown-shortest on {model.device}", seconds

    world = load_world("manhattan")
    published = open_source("published-random", world)
    assert isinstance(world, StreetWorld)
    assert isinstance(published, Recording)
    seconds = best_of_three(
        lambda: reconstruct(world, published.sequences, ReconstructionSettings())
    )
    yield "Reconstruct the 6,400 published random walks, one pass", seconds
