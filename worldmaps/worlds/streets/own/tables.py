"""Two CSV files, of intersections and of streets, told apart by their columns."""

import csv
import io
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from worldmaps.errors import WorldMapsError
from worldmaps.intake import limits, text
from worldmaps.worlds.streets.own import fields
from worldmaps.worlds.streets.own.fields import BadValueError, Way
from worldmaps.worlds.streets.own.listing import Corner, Link, Listing, counted

INTERSECTIONS, STREETS = "intersections", "streets"
COLUMNS = {
    INTERSECTIONS: "id, lat and lon (or osmid, y and x)",
    STREETS: "from and to (or u and v, or source and target)",
}
HEADER_LINES = 30  # the header is among this many lines that are not blank

_RIDE_COLUMNS = {"ride", "directions", "turns", "moves", "sequence"}
_RIDE = re.compile(r"\b([NS][EW]?|[EW])\W+end(\W+pad)*\W*$", re.I)


@dataclass(frozen=True)
class Header:
    kind: str
    line: int  # from 0
    delimiter: str
    headings: list[str]
    # Intersections: id, latitude, longitude. Streets: start, end, name, oneway.
    columns: tuple[int | None, ...]


def find_header(head: str) -> Header | None:
    lines = [(n, line) for n, line in enumerate(head.split("\n")) if line.strip(" \t,;|")]
    for place, (number, line) in enumerate(lines[:HEADER_LINES]):
        for delimiter in (mark for mark in ",;\t|" if mark in line):
            cells = next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True))
            headings = [fields.plain(cell) for cell in cells]
            if found := _columns(headings):
                # Rides have a `from` and a `to` as well.
                below = [row[-200:] for _, row in lines[place + 1 : place + 4]]
                if _RIDE_COLUMNS & set(headings) or (below and all(map(_RIDE.search, below))):
                    return None
                return Header(found[0], number, delimiter, headings, found[1])
    return None


def _columns(headings: list[str]) -> tuple[str, tuple[int | None, ...]] | None:
    def column(*names: str) -> int | None:
        return next((headings.index(name) for name in names if name in headings), None)

    ends = fields.first_pair(fields.ENDS, headings)
    if {"u", "v", "from", "to", "osmid"} <= set(headings):
        ends = "from", "to"  # in osmnx's undirected graphs, u and v come in either order
    if ends:
        return STREETS, (*map(column, ends), column(*fields.NAMES), column(*fields.ONE_WAYS))
    place = fields.first_pair(fields.PLACES, headings)
    identifier = column(*fields.IDS, "name")
    if identifier is None and not headings[0]:
        identifier = 0  # pandas writes its index with no heading
    if place and identifier is not None:
        return INTERSECTIONS, (identifier, *map(column, place))
    return None


def read_tables(corners: tuple[Path, Header], streets: tuple[Path, Header]) -> Listing:
    listing = Listing("CSV", corners[0].name, streets[0].name, "row")
    listing.from_openstreetmap = any(
        "osmid" in heading for _, header in (corners, streets) for heading in header.headings
    )

    def add_corner(row: int, identifier: str, y: str, x: str) -> None:
        place = fields.coordinate(y, "latitude"), fields.coordinate(x, "longitude")
        listing.add_corner(fields.identifier(identifier), Corner(*place, row))

    def add_link(row: int, start: str, end: str, name: str, one_way: str) -> None:
        ends = fields.identifier(start), fields.identifier(end)
        listing.links.append(Link(*ends, fields.way(one_way), fields.street_name(name), row))

    _read_rows(*corners, add_corner)
    _read_rows(*streets, add_link)
    if streets[1].columns[-1] is None:
        listing.notes.append(
            "The streets have no oneway column, so each row is one street, driven from its first "
            "intersection to its second."
        )
    elif unsaid := sum(link.way is Way.UNSAID for link in listing.links):
        listing.notes.append(
            f"The oneway column says neither yes nor no in {counted(unsaid, 'row')}. Each of "
            "those is one street, driven from its first intersection to its second."
        )
    return listing


def _read_rows(path: Path, header: Header, add: Callable[..., None]) -> None:
    content = text.decode(text.read_bytes(path))
    limits.LINES.check(content.count("\n"), f"{path.name} has")
    csv.field_size_limit(max(csv.field_size_limit(), len(content)))  # geometry can be long
    lines = io.StringIO(content.split("\n", header.line + 1)[-1] * ("\n" in content))
    row, width = header.line + 2, len(header.headings)
    reader = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            if "".join(cells[width:]).strip():
                raise BadValueError(
                    f"it has {len(cells)} values under {width} headings. "
                    f"Put quotes around a value that holds {header.delimiter!r}"
                )
            if "".join(cells).strip():
                cells += [""] * (width - len(cells))
                add(row, *("" if column is None else cells[column] for column in header.columns))
            row += 1
    except BadValueError as error:
        raise WorldMapsError(f"{path.name}, row {row}: {error}.") from error
    except csv.Error as error:
        raise WorldMapsError(
            f"{path.name}, row {row}: a quotation mark is misplaced or never closed ({error})."
        ) from error
