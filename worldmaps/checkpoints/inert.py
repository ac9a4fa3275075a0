"""Read a pickle as data. Nothing that it names is imported, let alone called.

A pickle reaches code only through `find_class`, and ours hands out stand-ins. An object becomes a
dict of its attributes, and a tensor becomes a note of where its numbers lie.
"""

import pickle
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import IO, Any, ClassVar

import numpy as np

from worldmaps.errors import WorldMapsError

# Calls that ordinary checkpoints make to rebuild values that are of no use here.
_HARMLESS = re.compile(
    r"(pathlib(\._local)?|datetime|decimal|fractions|collections|argparse|types|uuid|enum)\.\w+"
    r"|(builtins|__builtin__)\.(set|frozenset|bytes|bytearray|complex|slice|x?range|list|dict|int)"
    r"|functools\.partial|logging\.getLogger|operator\.getitem|re\._compile"
    r"|numpy\.(dtype|_?core\.(multiarray\._reconstruct|numeric\._frombuffer)|random\..*)"
    r"|torch\.(device|serialization\._get_layout|storage\._load_from_bytes|_utils\._rebuild\w+)"
)
_STANDARD = {*sys.stdlib_module_names, "__builtin__", "commands"}


class CallError(WorldMapsError):
    def __init__(self, function: str) -> None:
        super().__init__(function[:100])


class Inert(dict[Any, Any]):
    """Any object, as its attributes and items."""

    origin: ClassVar[str] = ""
    may_be_called: ClassVar[bool] = False
    arguments: tuple[Any, ...] = ()
    __hash__ = object.__hash__  # type: ignore[assignment]

    def __init__(self, *arguments: Any) -> None:
        """Runs only where the pickle calls the name; plain objects are made by `__new__`."""
        if not self.may_be_called:
            raise CallError(self.origin)
        self.arguments = arguments
        if self.origin == "collections.OrderedDict" and arguments:
            self.update(arguments[0])

    def __setstate__(self, state: Any) -> None:
        for part in state if isinstance(state, tuple) else [state]:
            if isinstance(part, dict):
                self.update(part)

    def append(self, _item: Any) -> None:
        """Items of a list's subclass are of no use here."""


@dataclass(frozen=True)
class Storage:
    key: str
    kind: str  # such as "torch.FloatStorage"


@dataclass(frozen=True)
class StoredTensor:
    storage: Storage
    kind: str
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]


def load(file: IO[bytes], name: str, storages: dict[str, Storage] | None = None) -> Any:
    """One pickle, from where the file stands. The storages that it names are added by key."""
    unpickler = _Unpickler(file, encoding="latin1")
    unpickler.storages = {} if storages is None else storages
    try:
        return unpickler.load()
    except CallError as error:
        raise WorldMapsError(
            f"{name} holds a pickle that calls the function {error}. Nothing was run, and the file "
            "is refused. Save only the weights: torch.save(model.state_dict(), ...)."
        ) from None


def _tensor(storage: Storage, offset: int, shape: Any, strides: Any, *_rest: Any) -> StoredTensor:
    return StoredTensor(storage, storage.kind, offset, tuple(shape), tuple(strides))


def _typed_tensor(storage: Storage, offset: int, shape: Any, strides: Any, *rest: Any) -> Any:
    return StoredTensor(storage, rest[2].origin, offset, tuple(shape), tuple(strides))


def _scalar(kind: Inert, data: bytes = b"") -> Any:
    code = kind.arguments[0]
    if re.fullmatch(r"[iufb][1248]|U\d{1,3}", code) and isinstance(data, bytes) and data:
        return np.frombuffer(data, code)[0].item()
    return None


def _attribute(owner: Any, name: str) -> type[Inert]:
    """How enum members and methods are pickled."""
    return _stand_in(getattr(owner, "origin", "builtins.object"), name)


_STAND_INS: dict[str, Callable[..., Any]] = {
    "torch._utils._rebuild_tensor": _tensor,
    "torch._utils._rebuild_tensor_v2": _tensor,
    "torch._utils._rebuild_tensor_v3": _typed_tensor,
    "torch._utils._rebuild_parameter": lambda tensor, *_: tensor,
    "torch._utils._rebuild_parameter_with_state": lambda tensor, *_: tensor,
    "torch._tensor._rebuild_from_type_v2": lambda make, _kind, arguments, _state: make(*arguments),
    "numpy.core.multiarray.scalar": _scalar,
    "numpy._core.multiarray.scalar": _scalar,
    "_codecs.encode": lambda text, _encoding: str.encode(text, "latin1"),
    "copyreg._reconstructor": lambda *_: Inert.__new__(Inert),
    "copy_reg._reconstructor": lambda *_: Inert.__new__(Inert),
    "builtins.getattr": _attribute,
    "__builtin__.getattr": _attribute,
}


def _stand_in(module: str, name: str) -> type[Inert]:
    origin = f"{module}.{name}"
    # Enums are rebuilt by a call to their class. Outside the standard library that is ordinary.
    is_class = name.rpartition(".")[2].lstrip("_")[:1].isupper()
    allowed = _HARMLESS.fullmatch(origin) or (is_class and module.split(".")[0] not in _STANDARD)
    return type("Inert", (Inert,), {"origin": origin, "may_be_called": bool(allowed)})


class _Unpickler(pickle.Unpickler):
    storages: dict[str, Storage]

    def find_class(self, module: str, name: str) -> Any:
        if function := _STAND_INS.get(f"{module}.{name}"):
            # A copy, since a pickle can set attributes on whatever it is handed.
            return lambda *arguments: function(*arguments)
        return _stand_in(module, name)

    def persistent_load(self, identifier: Any) -> Any:
        if identifier[0] == "storage":
            key = str(identifier[2])
            return self.storages.setdefault(key, Storage(key, identifier[1].origin))
        return identifier[1]  # the older layout's note of a module's source code
