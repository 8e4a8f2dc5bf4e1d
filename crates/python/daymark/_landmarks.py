"""What a catalog holds."""

from dataclasses import dataclass
from typing import Any, Literal, Self

from ._records import Box, Outline, Position, Record, read_position, read_rows


@dataclass(frozen=True)
class Annotation(Record):
    """What to tell someone who is looking at a landmark. Texts are keyed by language tag, or by "default"."""

    title: dict[str, str]
    description: dict[str, str]
    link: str | None
    data: Any

    @classmethod
    def _read(cls, data: dict[str, Any]) -> Self:
        return cls(data.get("title", {}), data.get("description", {}), data.get("link"), data.get("data"))


@dataclass(frozen=True)
class View(Record):
    """One photo of a landmark. With no box and no polygon, all of it counts. `position` is the camera's."""

    number: int
    source: str
    width: int
    height: int
    box: Box | None
    polygon: Outline | None
    position: Position | None

    @classmethod
    def _read(cls, data: dict[str, Any]) -> Self:
        region = data["region"] if isinstance(data["region"], dict) else {}
        box, polygon = Box(*region["box"]) if "box" in region else None, read_rows(region.get("polygon"))
        position = read_position(data["position"])
        return cls(data["number"], data["source"], data["width"], data["height"], box, polygon, position)


@dataclass(frozen=True)
class Landmark(Record):
    """A named rigid thing: a sign, logo, facade or monument."""

    name: str
    position: Position | None
    radius_m: float | None
    annotation: Annotation
    views: tuple[View, ...]

    @classmethod
    def _read(cls, data: dict[str, Any]) -> Self:
        annotation, views = Annotation._read(data["annotation"]), tuple(map(View._read, data["views"]))
        return cls(data["name"], read_position(data["position"]), data["radius_m"], annotation, views)


@dataclass(frozen=True)
class Learned(Record):
    """A view that is safely in the catalog. One that was there already is not `new`, and has no grade."""

    landmark: str
    view: int
    source: str
    new: bool
    position: Position | None
    grade: Literal["good", "fair", "poor"] | None
    flaws: tuple[str, ...]

    @classmethod
    def _read(cls, data: dict[str, Any]) -> Self:
        position, rating = read_position(data["position"]), data["rating"] or {}
        grade, flaws = rating.get("grade"), tuple(rating.get("flaws", ()))
        return cls(data["landmark"], data["view"], data["source"], data["new"], position, grade, flaws)
