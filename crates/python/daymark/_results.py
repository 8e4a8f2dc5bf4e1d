"""What finding, tracking, identifying, ranking and de-duplicating answer with."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

from ._landmarks import Annotation
from ._records import Box, Drawn, Mark, Matrix, Outline, Position, Record, read_position, read_rows


@dataclass(frozen=True)
class Detection(Record):
    """A landmark in one picture.

    `outline` is the learned region as it appears there, and `homography` carries the learned photo's pixels onto it.
    In tracked video, an instance keeps its `track` from frame to frame.
    """

    landmark: str
    view: int
    track: int | None
    score: float
    box: Box
    outline: Outline
    homography: Matrix
    evidence: dict[str, float]

    @classmethod
    def _read(cls, data: dict[str, Any]) -> Self:
        where = Box(*data["box"]), read_rows(data["outline"]), read_rows(data["homography"])
        return cls(data["landmark"], data["view"], data.get("track"), data["score"], *where, data["evidence"])


@dataclass(frozen=True)
class Found(Drawn):
    """What was found in one photo or frame. It acts as its `detections`, which are best first."""

    source: str
    frame: int
    time_s: float | None
    width: int
    height: int
    detections: tuple[Detection, ...]

    def __len__(self) -> int:
        return len(self.detections)

    def __iter__(self) -> Iterator[Detection]:
        return iter(self.detections)

    def __getitem__(self, index: int) -> Detection:
        return self.detections[index]

    @classmethod
    def _read(cls, data: dict[str, Any]) -> Self:
        detections = tuple(map(Detection._read, data["detections"]))
        return cls(data["source"], data["frame"], data.get("time_s"), data["width"], data["height"], detections)

    def _rows(self) -> Iterator[dict[str, Any]]:
        frame = {"source": self.source, "frame": self.frame, "time_s": self.time_s}
        return (frame | row for detection in self for row in detection._rows())

    def _marks(self) -> Sequence[Mark]:
        return [(detection.landmark, detection.score, detection.outline) for detection in self]


@dataclass(frozen=True)
class Sighting(Drawn):
    """One instance of a landmark, from when it comes into view until it leaves. In a photo it lasts no time.

    `box` is where it is in its best frame, and `position` where a photo says that it was taken.
    """

    source: str
    landmark: str
    track: int
    from_s: float
    to_s: float
    from_frame: int
    to_frame: int
    best_score: float
    best_frame: int
    best_s: float
    box: Box
    position: Position | None

    @classmethod
    def _read(cls, data: dict[str, Any]) -> Self:
        first, last, best = data["from"], data["to"], data["best"]
        span = first["time_s"], last["time_s"], first["frame"], last["frame"]
        peak = data["best_score"], best["frame"], best["time_s"], Box(*data["box"])
        return cls(data["source"], data["landmark"], data["track"], *span, *peak, read_position(data["position"]))

    def _marks(self) -> Sequence[Mark]:
        return [(self.landmark, self.best_score, self.box.outline)]


@dataclass(frozen=True)
class Candidate(Record):
    """A landmark that a photo may show. Its score is about the chance that it does."""

    landmark: str
    score: float
    view: int
    evidence: float
    inliers: int
    distance_m: float | None
    outline: Outline | None
    homography: Matrix | None

    @classmethod
    def _read(cls, data: dict[str, Any]) -> Self:
        support = data["evidence"], data["inliers"], data["distance_m"]
        where = read_rows(data["outline"]), read_rows(data["homography"])
        return cls(data["landmark"], data["score"], data["view"], *support, *where)


@dataclass(frozen=True)
class Identification(Drawn):
    """Which landmark a photo shows. It is true, and has a `landmark`, only when the status is "identified".

    `advice` says why an answer is uncertain, and `candidates` are the likeliest landmarks whatever the status.
    """

    source: str
    status: Literal["identified", "uncertain", "unknown"]
    landmark: str | None
    score: float
    advice: tuple[str, ...]
    search: Literal["everywhere", "nearby", "widened"]
    outline: Outline | None
    position: Position | None
    annotation: Annotation | None
    candidates: tuple[Candidate, ...]

    def __bool__(self) -> bool:
        return self.landmark is not None

    @classmethod
    def _read(cls, source: str, data: dict[str, Any]) -> Self:
        verdict = data["status"], data["landmark"], data["score"], tuple(data["advice"]), data["search"]
        where = read_rows(data["outline"]), read_position(data["position"])
        annotation = None if data["annotation"] is None else Annotation._read(data["annotation"])
        return cls(source, *verdict, *where, annotation, tuple(map(Candidate._read, data["candidates"])))

    def _marks(self) -> Sequence[Mark]:
        return [(self.landmark, self.score, self.outline)] if self.landmark and self.outline else []


@dataclass(frozen=True)
class Ranked(Drawn):
    """One photo's place in a ranking, from 1. `via` is a result that it matched better than it did the model."""

    rank: int
    source: str
    shows: bool
    score: float
    box: Box | None
    via: str | None
    copies: tuple[str, ...]

    @classmethod
    def _read(cls, data: dict[str, Any]) -> Self:
        box, copies = Box(*data["box"]) if data["box"] else None, tuple(data.get("copies", ()))
        return cls(data["rank"], data["source"], data["shows"], data["score"], box, data.get("via"), copies)

    def _marks(self) -> Sequence[Mark]:
        return [(f"#{self.rank}", self.score, self.box.outline)] if self.box else []


@dataclass(frozen=True)
class Duplicate(Record):
    """One copy of a picture. `shows` is the share of the best copy that it shows."""

    source: str
    width: int
    height: int
    shows: float
    mirrored: bool


@dataclass(frozen=True)
class Copies(Drawn):
    """The copies of one picture, the best first."""

    best: str
    copies: tuple[Duplicate, ...]

    @classmethod
    def _read(cls, data: dict[str, Any]) -> Self:
        return cls(data["best"], tuple(Duplicate(**copy) for copy in data["copies"]))

    def _rows(self) -> Iterator[dict[str, Any]]:
        return ({"best": self.best} | row for copy in self.copies for row in copy._rows())

    def _marks(self) -> Sequence[Mark]:
        return []
