"""World Maps' own format: one safetensors file.

Its metadata holds a JSON header under "worldmaps". Token numbers are the world's, so a street
model numbers intersections by rank of id and holds the map's hash, not the map.
"""

import hashlib
from pathlib import Path
from typing import Literal

import torch
from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from worldmaps.errors import WorldMapsError
from worldmaps.networks.gpt import GPT
from worldmaps.networks.model import NetworkModel
from worldmaps.networks.shape import GPTShape
from worldmaps.worlds.base import World
from worldmaps.zoo import WEIGHTS_FILE


class Header(BaseModel):
    format: Literal[1] = 1
    shape: GPTShape
    world: str
    world_fingerprint: str
    policy: str | None = None


def save_model(path: Path, network: GPT, world: World, policy: str | None = None) -> None:
    """Write the weights in half precision."""
    header = Header(
        shape=network.shape, world=world.name, world_fingerprint=world.fingerprint, policy=policy
    )
    weights = {name: value.cpu().half() for name, value in network.state_dict().items()}
    path.write_bytes(save(weights, {"worldmaps": header.model_dump_json()}))


def load_model(path: Path, world: World) -> NetworkModel:
    """`path` is the file, or a folder that holds it as model.safetensors."""
    if path.is_dir():
        if not (path / WEIGHTS_FILE).is_file():
            raise WorldMapsError(f"The folder {path} holds no {WEIGHTS_FILE}.")
        path = path / WEIGHTS_FILE
    header, weights = _read(path)
    if header.world_fingerprint != world.fingerprint:
        raise WorldMapsError(
            f"{path} was trained on {header.world} (hash {header.world_fingerprint[:12]}), "
            f"not on {world.name} (hash {world.fingerprint[:12]})."
        )
    if header.shape.context <= world.prompt_length or header.policy not in (None, *world.policies):
        raise WorldMapsError(f"The context or policy in {path} does not suit {world.name}.")
    if header.shape.layers > len(weights):
        raise WorldMapsError(f"{path} claims {header.shape.layers} layers, but holds too few.")
    with torch.device("meta"):  # a header alone must not be able to ask for memory
        network = GPT(header.shape, len(world.tokens))
    _check_weights(path, weights, network.state_dict())
    network.load_state_dict(weights, assign=True)
    with path.open("rb") as file:
        fingerprint = hashlib.file_digest(file, "sha256").hexdigest()
    return NetworkModel(network, world, fingerprint, header.policy)


def _read(path: Path) -> tuple[Header, dict[str, torch.Tensor]]:
    try:
        with safe_open(path, framework="pt") as file:
            text = (file.metadata() or {}).get("worldmaps")
            if text is None:
                raise WorldMapsError(
                    f"{path} has no World Maps header. Other checkpoint formats are not supported."
                )
            names = file.keys()
            return Header.model_validate_json(text), {n: file.get_tensor(n).float() for n in names}
    except (SafetensorError, OSError) as error:
        raise WorldMapsError(f"{path} is not a whole safetensors file ({error}).") from error
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "its text"
        raise WorldMapsError(
            f"The header of {path} is wrong at {place}: {first['msg']}."
        ) from error


def _check_weights(
    path: Path, weights: dict[str, torch.Tensor], expected: dict[str, torch.Tensor]
) -> None:
    for name in sorted(weights.keys() | expected.keys()):
        found, wanted = (
            list(side[name].shape) if name in side else "absent" for side in (weights, expected)
        )
        if found != wanted:
            raise WorldMapsError(f"In {path}, {name} is {found}; its header calls for {wanted}.")
        if not weights[name].isfinite().all():
            raise WorldMapsError(f"In {path}, {name} holds NaN or infinite values.")
