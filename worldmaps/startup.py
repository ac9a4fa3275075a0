"""For the project's own processes. A program that imports the library is left as it is."""

import atexit
import gc


def relax_collector() -> None:
    """torch and numba make a million lasting objects, which Python would search again and again
    while they load, and once more at exit. That is a third of a short command's time."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
