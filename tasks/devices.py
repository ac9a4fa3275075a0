"""What a worker tells the status page about its device."""

import ctypes
from collections.abc import Collection

from tasks.models import LIVE_QUEUE, Queue
from worldmaps import environment
from worldmaps.errors import WorldMapsError


def device_for(queues: Collection[str]) -> str:
    """Loading torch takes seconds and much memory, so it is asked only if it may find a GPU."""
    runs_models = Queue.GPU in queues or LIVE_QUEUE in queues
    wanted = environment.device_name() or ("cuda" if _has_nvidia_driver() else "cpu")
    if not runs_models or wanted == "cpu":
        return "cpu"

    from worldmaps.networks import devices

    try:
        return devices.describe(devices.best_device())
    except (WorldMapsError, RuntimeError) as error:  # its stages will fail, and say the same
        return f"none: {error}"


def _has_nvidia_driver() -> bool:
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    return True
