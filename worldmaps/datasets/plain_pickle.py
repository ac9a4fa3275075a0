"""Pickles that hold only containers, numbers and text."""

import io
import pickle
from pathlib import Path
from typing import Any, NoReturn

from worldmaps.errors import WorldMapsError


class _PlainUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> NoReturn:
        raise WorldMapsError(f"The pickle asks for {module}.{name}; only plain data is read.")


def read_plain_pickle(path: Path) -> Any:
    """Runs nothing: a pickle can reach code only through `find_class`."""
    return _PlainUnpickler(io.BytesIO(path.read_bytes())).load()
