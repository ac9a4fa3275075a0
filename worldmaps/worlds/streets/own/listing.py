"""What a reader found in a map's files, before any rule is applied."""

from dataclasses import dataclass, field
from typing import NamedTuple

from worldmaps.intake import limits
from worldmaps.worlds.streets.own.fields import BadValueError, Way, shown


class Corner(NamedTuple):
    y: float
    x: float
    line: int


class Link(NamedTuple):
    """A row of streets, or an edge."""

    start: str
    end: str
    way: Way
    name: str
    line: int
    direction: int | None = None  # only our own export gives one


@dataclass
class Listing:
    format: str
    corner_file: str
    link_file: str
    unit: str  # what messages call a place in these files: a row or a line
    corners: dict[str, Corner] = field(default_factory=dict)
    links: list[Link] = field(default_factory=list)
    crs: str = ""  # the projection, if y and x are not degrees
    from_openstreetmap: bool = False
    notes: list[str] = field(default_factory=list)
    _most_corners: int = field(default_factory=lambda: limits.INTERSECTIONS.most)

    def add_corner(self, identifier: str, corner: Corner) -> None:
        first = self.corners.setdefault(identifier, corner)
        if first[:2] != corner[:2]:
            raise BadValueError(
                f"the intersection {shown(identifier)} is at another place "
                f"in {self.unit} {first.line}"
            )
        if len(self.corners) > self._most_corners:
            limits.INTERSECTIONS.check(len(self.corners), f"{self.corner_file} has")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
