"""GraphML, as osmnx writes it and as World Maps exports it.

osmnx writes every value as a string. A projected graph has metres in y and x, and since
osmnx 2 no degrees beside them. An undirected one keeps a one-way street's true ends in `from`
and `to`. The graph's own attributes come last.

This uses expat directly, since networkx builds the whole tree in memory, expands entities and
cannot name the line of a bad value.
"""

import codecs
import re
from pathlib import Path
from xml.parsers import expat

from worldmaps.errors import WorldMapsError
from worldmaps.intake import limits, text
from worldmaps.worlds.streets.geometry import DIRECTIONS
from worldmaps.worlds.streets.own import fields
from worldmaps.worlds.streets.own.fields import BadValueError, Way
from worldmaps.worlds.streets.own.listing import Corner, Link, Listing, counted

_OPENING = re.compile(r"<(!DOCTYPE\s+|\w+:)?graphml\b")
_OWNERS = ("graph", "node", "edge")


def is_graphml(head: str) -> bool:
    return head.lstrip().startswith("<") and bool(_OPENING.search(head))


def read_graphml(path: Path) -> Listing:
    data = text.read_bytes(path)
    # An editor that saves as UTF-16 leaves the declared encoding as it was.
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    reader = _Reader(path.name)
    try:
        reader.parser.Parse((text.decode(data) if wide else data).lstrip(), True)
    except BadValueError as error:
        raise WorldMapsError(f"{path.name}, line {reader.line}: {error}.") from error
    except (expat.ExpatError, LookupError, ValueError) as error:  # the last two: odd encodings
        raise WorldMapsError(
            f"{path.name} is cut off or is not well-formed XML ({str(error)[:100]}). Save it again."
        ) from error
    return reader.finish()


class _Reader:
    def __init__(self, name: str) -> None:
        self.line = 0
        self.parser = expat.ParserCreate(namespace_separator=" ")
        self.parser.buffer_text = True
        self.parser.StartElementHandler = self._start
        self.parser.EndElementHandler = self._end
        self.parser.CharacterDataHandler = self._characters
        self.parser.EntityDeclHandler = self._refuse_entity
        self._listing = Listing("GraphML", name, name, "line")
        self._keys: dict[str, str] = {}
        self._key: dict[str, str] = {}  # the attributes of the latest <key>
        self._defaults: dict[str, dict[str, str]] = {owner: {} for owner in _OWNERS}
        self._open: list[tuple[dict[str, str], dict[str, str], int]] = []  # attributes, data, line
        self._graph: dict[str, str] = {}
        self._data_key = ""
        self._text: list[str] | None = None
        self._in_degrees: dict[str, Corner] = {}
        self._undirected = False
        self._both_ways = self._false_streets = 0
        self._most_edges = limits.LINES.most

    def finish(self) -> Listing:
        listing, graph = self._listing, self._graph
        # Nodes that osmnx merged have y and x alone, so degrees count only if all have them.
        if len(self._in_degrees) == len(listing.corners):
            listing.corners = self._in_degrees
        else:
            listing.crs = graph.get("crs", "")
        listing.from_openstreetmap = (
            "osmid" in self._keys.values()
            or "osmnx" in graph.get("createdwith", "").lower()
            or "OpenStreetMap" in graph.get("attribution", "")
        )
        if self._both_ways:
            listing.notes.append(
                f"Undirected edges are read as two-way streets: {self._both_ways:,}."
            )
        if self._false_streets:
            false = counted(self._false_streets, "false street")
            listing.notes.append(f"This is an inferred map. Left out: {false}.")
        return listing

    def _refuse_entity(self, *_declaration: object) -> None:
        self.line = self.parser.CurrentLineNumber
        raise BadValueError("it declares an XML entity, which no map needs, so it is refused")

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        tag = tag.rpartition(" ")[2]
        if tag in ("data", "default"):
            self._data_key, self._text = attributes.get("key", ""), []
        elif tag in _OWNERS:
            self.line = self.parser.CurrentLineNumber
            if tag == "graph":
                if self._open:
                    raise BadValueError("one graph is nested in another, and a map must be flat")
                self._undirected = attributes.get("edgedefault") == "undirected"
            self._open.append((attributes, dict(self._defaults[tag]), self.line))
        elif tag == "key":
            self._key, key = attributes, attributes.get("id", "")
            self._keys[key] = fields.plain(attributes.get("attr.name", key))

    def _characters(self, characters: str) -> None:
        if self._text is not None:
            self._text.append(characters)

    def _end(self, tag: str) -> None:
        tag = tag.rpartition(" ")[2]
        if tag in ("data", "default"):
            value, self._text = "".join(self._text or ()), None
            if tag == "default":
                for owner in _OWNERS:
                    if self._key.get("for", "all") in (owner, "all"):
                        self._defaults[owner][self._keys.get(self._key.get("id", ""), "")] = value
            elif self._open:
                self._open[-1][1][self._keys.get(self._data_key, self._data_key)] = value
        elif tag in _OWNERS:
            attributes, data, self.line = self._open.pop()
            if tag == "node":
                self._add_node(fields.identifier(attributes.get("id", "")), data)
            elif tag == "edge":
                self._add_edge(attributes, data)
            else:
                self._graph = data

    def _add_node(self, identifier: str, data: dict[str, str]) -> None:
        pair = fields.first_pair(fields.PLACES, data)
        if pair is None:
            raise BadValueError(
                f"the node {fields.shown(identifier)} has no place. "
                "Each needs the attributes y and x, or lat and lon"
            )

        def corner(y: str, x: str) -> Corner:
            return Corner(fields.coordinate(data[y], y), fields.coordinate(data[x], x), self.line)

        if pair[0].startswith("lat"):
            self._in_degrees[identifier] = corner(*pair)
        has_both = "y" in data and "x" in data
        self._listing.add_corner(identifier, corner("y", "x") if has_both else corner(*pair))

    def _add_edge(self, attributes: dict[str, str], data: dict[str, str]) -> None:
        start, end = (fields.identifier(attributes.get(key, "")) for key in ("source", "target"))
        way = fields.way(data.get("oneway", ""))
        status, direction = data.get("status"), data.get("direction")
        ours = status in ("true", "unvisited", "false") and direction in DIRECTIONS
        if ours and status == "false":
            self._false_streets += 1
            return
        if attributes.get("directed", "false" if self._undirected else "true") == "false":
            ends = data.get("from", ""), data.get("to", "")
            if way in (Way.FORWARD, Way.BACKWARD) and set(ends) == {start, end}:
                start, end = ends
            else:  # without those, the order of the ends means nothing
                way = Way.BOTH
                self._both_ways += 1
        name = fields.street_name(next((data[key] for key in fields.NAMES if key in data), ""))
        slot = DIRECTIONS.index(data["direction"]) if ours else None
        links = self._listing.links
        links.append(Link(start, end, way, name, self.line, slot))
        if len(links) > self._most_edges:
            limits.LINES.check(len(links), f"The edges of {self._listing.link_file} take")
