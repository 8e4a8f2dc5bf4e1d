"""What all results share: they are plain data, make rows for a table, and may draw themselves."""

from __future__ import annotations

import os
import weakref
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeAlias

from . import _native
from ._errors import DaymarkError, InvalidError
from ._pictures import Channels, Path, Picture, to_native

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Outline: TypeAlias = tuple[tuple[float, float], ...]
Matrix: TypeAlias = tuple[tuple[float, float, float], ...]
Mark: TypeAlias = tuple[str, float, Outline]

PREVIEW_SIDE = 960

# Pictures from memory that results can still show. Keeping them all would make a list of results hold a whole video.
RECENT_PICTURES = 4


class Box(NamedTuple):
    """An upright box, along pixel edges."""

    x: float
    y: float
    width: float
    height: float

    @property
    def outline(self) -> Outline:
        x, y, width, height = self
        return ((x, y), (x + width, y), (x + width, y + height), (x, y + height))


class Position(NamedTuple):
    """A place, in WGS 84 degrees."""

    lat: float
    lon: float


COLUMNS = {"box": ("x", "y", "w", "h"), "position": ("lat", "lon")}


@dataclass(frozen=True)
class Record:
    def to_dict(self) -> dict[str, Any]:
        """Its fields, with nested results as dicts too. `json.dumps` takes it."""
        return asdict(self)

    def _rows(self) -> Iterator[dict[str, Any]]:
        row: dict[str, Any] = {}
        for name, value in self.to_dict().items():
            if name in COLUMNS:
                row.update(zip(COLUMNS[name], value or [None] * len(COLUMNS[name]), strict=True))
            else:
                row[name] = value
        yield row


def records(results: Record | Iterable[Record]) -> list[dict[str, Any]]:
    """Rows for `pandas.DataFrame`: one for each detection, copy or other result.

    A box becomes the columns x, y, w and h, and a position lat and lon.
    """
    return [row for result in ([results] if isinstance(results, Record) else results) for row in result._rows()]


@dataclass
class _Kept:
    picture: _native.Picture


_recent: deque[_Kept] = deque(maxlen=RECENT_PICTURES)


class Drawn(Record):
    """A result that can outline itself on its picture, and does so in a notebook."""

    def draw(self, picture: Picture | None = None, *, channels: Channels | None = None) -> NDArray[np.uint8]:
        """A copy of the picture with this result outlined, as an array in the order `channels`, or else RGB.

        The picture may be left out if it came from a file, or is one of the last few that were given from memory.
        """
        native = self._picture() if picture is None else to_native(picture, channels)
        if native is None:
            raise InvalidError("this result does not hold its picture; give it: draw(picture)")
        width, pixels = native.draw(self._marks())
        order = ["rgba".index(letter) for letter in channels or "rgb"]
        return pixels.reshape(-1, width, 4).take(order, axis=2)

    def _repr_jpeg_(self) -> bytes | None:
        picture = self._picture()
        try:
            return picture.preview(self._marks(), PREVIEW_SIDE) if picture else None
        except (OSError, DaymarkError):
            return None

    def _marks(self) -> Sequence[Mark]:
        raise NotImplementedError

    def _showing(self, native: _native.Picture, given: object) -> Self:
        if isinstance(given, str | os.PathLike):
            return self._in_file(given)
        _recent.append(kept := _Kept(native))
        self.__dict__["_kept"] = weakref.ref(kept)
        return self

    def _in_file(self, path: Path, time_s: float | None = None) -> Self:
        """Remembers that the picture is this photo, or this video's frame."""
        self.__dict__["_file"] = os.path.abspath(path), time_s
        return self

    def _picture(self) -> _native.Picture | None:
        path, time_s = self.__dict__.get("_file", ("", None))
        if os.path.isfile(path):
            return _native.Picture.from_path(path) if time_s is None else _native.Picture.from_frame(path, time_s)
        kept: _Kept | None = self.__dict__.get("_kept", lambda: None)()
        return kept.picture if kept else None

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in self.__dict__.items() if name != "_kept"}


def read_rows(rows: Any) -> Any:
    """An outline or a matrix from JSON, or None."""
    return rows and tuple(map(tuple, rows))


def read_position(data: dict[str, float] | None) -> Position | None:
    return Position(data["lat"], data["lon"]) if data else None
