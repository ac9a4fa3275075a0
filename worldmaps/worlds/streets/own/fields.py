"""What the columns and attributes of a map are called, and how their values are written."""

import ast
import re
import warnings
from collections.abc import Container, Iterable
from contextlib import suppress
from enum import Enum, auto
from functools import lru_cache

LONGEST_ID = 100
LONGEST_NAME = 200

# All as `plain` leaves them, and in order of preference.
IDS = ("osmid", "nodeid", "intersectionid", "id", "node", "intersection", "osmidx", "vertex")
# A projected file keeps metres in y and x, so the named degrees come first.
PLACES = (
    *((y, x) for y in ("lat", "latitude") for x in ("lon", "lng", "long", "longitude")),
    ("y", "x"),
    ("ycoord", "xcoord"),
)
ENDS = (
    ("u", "v"),
    *(
        (start + suffix, end + suffix)
        for suffix in ("nodeid", "node", "id", "osmid", "intersection", "")
        for start, end in (("from", "to"), ("source", "target"), ("start", "end"), ("src", "dst"))
    ),
    ("node1", "node2"),
)
NAMES = ("name", "streetname", "street", "roadname")
ONE_WAYS = ("oneway", "isoneway")


class Way(Enum):
    FORWARD = auto()
    BACKWARD = auto()
    BOTH = auto()
    UNSAID = auto()


class BadValueError(Exception):
    """What is wrong with a value. The reader adds the file and the place."""


_WAYS = {
    word: way
    for way, words in {
        Way.FORWARD: ("true", "yes", "y", "1", "1.0", "1,0", "wahr", "vrai"),
        Way.BACKWARD: ("-1", "-1.0", "-1,0", "reverse"),
        Way.BOTH: (
            *("false", "no", "n", "0", "0.0", "0,0", "falsch", "faux"),
            *("both", "reversible", "alternating"),
        ),
        # osmnx writes a list where it merged unlike pieces, and lists each direction itself.
        Way.UNSAID: ("", "nan", "none", "null", "na", "n/a", "[false, true]", "[true, false]"),
    }.items()
    for word in words
}
_MISSING = {"nan", "none", "null", "n/a"}
_WHOLE_FLOAT = re.compile(r"(-?[0-9]+)[.,](?!000$)0+")  # 1.000 may be a thousand
_GROUPED = re.compile(r"[1-9][0-9]{0,2}([., '])[0-9]{3}(\1[0-9]{3})+")
_ROUNDED = re.compile(r"[0-9]([.,][0-9]+)?[eE]\+[0-9]+")
_NUMBER = re.compile(r"[-+]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][-+]?[0-9]{1,2})?")
_UNWRITABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def plain(heading: str) -> str:
    """
    >>> plain(" From_Node "), plain("Latitude (deg)")
    ('fromnode', 'latitude')
    """
    return re.sub(r"\([^()]*\)\s*$|[\W_]", "", heading[:100].lower())


def first_pair(pairs: Iterable[tuple[str, str]], among: Container[str]) -> tuple[str, str] | None:
    return next((pair for pair in pairs if pair[0] in among and pair[1] in among), None)


def shown(value: str) -> str:
    return repr(value if len(value) <= 40 else value[:40] + "…")


def writable(value: str) -> str:
    """On one line, and without the characters that XML and UTF-8 cannot hold."""
    return " ".join(_UNWRITABLE.sub(" ", value).split())


def identifier(value: str) -> str:
    """
    >>> identifier(" 42.0"), identifier("007"), identifier("42,459,098"), identifier("1.000")
    ('42', '007', '42459098', '1.000')
    """
    if value.isdigit() and len(value) <= LONGEST_ID:
        return value
    value = writable(value)
    if not value:
        raise BadValueError("an intersection's id is missing")
    if len(value) > LONGEST_ID:
        raise BadValueError(f"the id {shown(value)} has over {LONGEST_ID} characters")
    if _ROUNDED.fullmatch(value):
        raise BadValueError(
            f"the id {shown(value)} has been rounded by a spreadsheet. Save the ids as text"
        )
    if grouped := _GROUPED.fullmatch(value):
        return value.replace(grouped[1], "")
    whole = _WHOLE_FLOAT.fullmatch(value)  # pandas turns a column with a gap into floats
    return whole[1] if whole else value


def coordinate(value: str, what: str) -> float:
    digits = value.strip().replace("\N{MINUS SIGN}", "-").removesuffix("°")
    if len(digits) > 50 or not _NUMBER.fullmatch(digits):
        raise BadValueError(f"the {what} is {shown(value)}, which is not a number such as -73.98")
    return float(digits.replace(",", "."))


def way(value: str) -> Way:
    if (found := _WAYS.get(value.strip().lower())) is None:
        raise BadValueError(f"oneway is {shown(value)}. Write yes, no, or -1 for the reverse way")
    return found


@lru_cache(maxsize=4096)
def street_name(value: str) -> str:
    """osmnx writes a street of several names as a Python list, in any order.

    >>> street_name("['High St', 'A40']")
    'A40 / High St'
    """
    value = value.strip()
    if value.startswith(("['", '["')) and len(value) < 10 * LONGEST_NAME:
        faults = (ValueError, SyntaxError, TypeError, RecursionError, MemoryError)
        with suppress(*faults), warnings.catch_warnings(action="ignore"):
            value = " / ".join(sorted(ast.literal_eval(value)))
    return "" if value.lower() in _MISSING else writable(value)[:LONGEST_NAME]
