"""One followed sequence, for a page."""

from base64 import b64encode
from collections.abc import Mapping
from typing import Any

import numpy as np

from worldmaps.arrays import Array


def as_json(arrays: Mapping[str, Array]) -> dict[str, Any]:
    """Probabilities and tokens become lists. The rest fit in bytes, and are many, so are packed."""

    def convert(name: str, array: Array) -> Any:
        if name == "tokens":
            return array[array >= 0].tolist()
        if array.dtype.kind == "f":
            return array.astype(np.float64).round(5).tolist()
        return {"shape": array.shape, "bytes": b64encode(array.astype(np.uint8).tobytes()).decode()}

    return {name: convert(name, array) for name, array in arrays.items()}
