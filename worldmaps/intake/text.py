"""Users' text files, as text."""

import codecs
from pathlib import Path

from worldmaps.intake import limits
from worldmaps.intake.sniffing import first_bytes


def read_bytes(path: Path) -> bytes:
    data = first_bytes(path, limits.TEXT_BYTES.most + 1)
    limits.TEXT_BYTES.check(len(data), f"{path.name} takes")
    return data


def decode(data: bytes) -> str:
    """UTF-8, or UTF-16 with its byte order mark. A bad byte spoils its own line and no other."""
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = data.decode("utf-16" if wide else "utf-8-sig", errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")
