"""Which code made a result."""

import hashlib
from functools import cache
from pathlib import Path

VERSION = "0.1.0"


@cache
def code_version() -> str:
    """The release and a hash of the library's source, which also tells edited copies apart."""
    return f"{VERSION}+{source_hash(Path(__file__).parent)}"


def source_hash(package: Path) -> str:
    sources = b"".join(path.read_bytes() for path in sorted(package.rglob("*.py")))
    return hashlib.sha256(sources).hexdigest()[:12]
