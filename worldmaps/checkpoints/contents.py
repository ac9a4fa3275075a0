"""Find the weights and the settings among all that a checkpoint's pickle holds."""

from collections.abc import Iterator
from typing import Any

from worldmaps.checkpoints.inert import StoredTensor
from worldmaps.networks.shape import HEAD_NAMES

MOST_DEPTH = 3
_USUAL_KEYS = ("state_dict", "model_state_dict", "model", "module", "net")
_MODELS_OWN = ("model_args", "hyper_parameters", "model_config")
_SETTINGS_KEYS = (*_MODELS_OWN, "config", "cfg", "args")

StateDict = dict[str, StoredTensor]


def state_dict_of(content: Any) -> StateDict:
    """The one under the most usual key, or else the largest."""
    found = list(_state_dicts(content, 0, len(_USUAL_KEYS)))
    return min(found, key=lambda each: (each[0], -len(each[1])), default=(0, {}))[1]


def settings_of(content: Any, depth: int = 0) -> dict[str, Any]:
    """Plain values by name. Those under the first of `_SETTINGS_KEYS` win."""
    if not isinstance(content, dict) or depth > MOST_DEPTH:
        return {}
    settings = {
        key: value
        for key, value in content.items()
        if isinstance(key, str) and isinstance(value, int | float | str)
    }
    for key in reversed(_SETTINGS_KEYS):
        found = settings_of(content.get(key), depth + 1)
        settings |= found if key in _MODELS_OWN else _unsure(found)
    return settings


def _unsure(settings: dict[str, Any]) -> dict[str, Any]:
    """A script's arguments may hold a default that the model never used."""
    return {"likely_heads" if key in HEAD_NAMES else key: each for key, each in settings.items()}


def _state_dicts(content: Any, depth: int, rank: int) -> Iterator[tuple[int, StateDict]]:
    if depth > MOST_DEPTH or not isinstance(content, dict | list | tuple):
        return
    if isinstance(content, dict) and "_modules" in content:
        yield rank, dict(_of_module(content, ""))
        return
    items = list(content.items() if isinstance(content, dict) else enumerate(content))
    tensors = {k: v for k, v in items if isinstance(k, str) and isinstance(v, StoredTensor)}
    if any("." in key for key in tensors):
        yield rank, tensors
    for key, value in items:
        usual = _USUAL_KEYS.index(key) if isinstance(key, str) and key in _USUAL_KEYS else rank
        yield from _state_dicts(value, depth + 1, usual)


def _of_module(module: dict[str, Any], prefix: str) -> Iterator[tuple[str, StoredTensor]]:
    """The parameters of a whole pickled module. Its buffers are never needed."""
    for name, value in module["_parameters"].items():
        if isinstance(value, StoredTensor):
            yield prefix + name, value
    for name, child in module["_modules"].items():
        if isinstance(child, dict) and "_modules" in child:
            yield from _of_module(child, f"{prefix}{name}.")
