"""Stored landmarks."""

from __future__ import annotations

import errno
import json
import os
import warnings
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeAlias, TypedDict, Unpack

from . import _native
from ._errors import DaymarkWarning, InvalidError, NotFoundError, OnError, report, within
from ._finder import Finder
from ._landmarks import Landmark, Learned
from ._pictures import Channels, Corners, Path, Picture, numbers, to_json, to_native, to_region
from ._results import Identification

Text: TypeAlias = str | Mapping[str, str]

MAX_RESULTS = 1_000_000


class Details(TypedDict, total=False):
    """What can be said of a landmark. A text is a string, or a dict of them by language tag."""

    at: Iterable[float]
    radius_m: float
    title: Text
    description: Text
    link: str
    data: Any


class Catalog:
    """The landmarks in a SQLite file or at a `postgres://` URL, which the command and the server may use too.

    Every change is on disk when its call returns. Threads may share a catalog, and it pickles as its location.
    """

    def __init__(self, location: Path = "daymark.db", *, create: bool = True) -> None:
        """Opens the catalog, and makes its file if there is none and `create` allows it."""
        self._native = _native.Catalog(location, create)
        self._location = os.path.abspath(location) if os.path.exists(location) else os.fspath(location)

    def __repr__(self) -> str:
        return f"daymark.Catalog({self._native.name!r})"

    def __getstate__(self) -> str:
        return self._location

    def __setstate__(self, location: str) -> None:
        self._native, self._location = _native.Catalog(location, False), location

    def __len__(self) -> int:
        return self._native.count()

    def __iter__(self) -> Iterator[Landmark]:
        return iter(self.landmarks())

    def __getitem__(self, name: str) -> Landmark:
        return Landmark._read(json.loads(self._native.landmark(name)))

    def __contains__(self, name: str) -> bool:
        try:
            self._native.landmark(name)
        except NotFoundError:
            return False
        return True

    def learn(
        self,
        name: str,
        photo: Picture,
        *,
        box: Iterable[float] | None = None,
        polygon: Corners | None = None,
        channels: Channels | None = None,
        **details: Unpack[Details],
    ) -> Learned:
        """Learns a landmark from a photo, or its box or polygon. A further photo under one name is a further view."""
        lesson = name, to_native(photo, channels), to_region(box, polygon), _to_details(details)
        return self._learned(self._native.learn(*lesson), None)[0]

    def learn_from(self, path: Path, *, on_error: OnError = None) -> list[Learned]:
        """Learns a CSV table with a row for each photo, or a folder with a folder for each landmark.

        Whatever can be learned is. Then the first failure raises, or else each goes to `on_error`.
        """
        batch, warning = self._native.learn_from(path)
        if warning:
            warnings.warn(warning, DaymarkWarning, stacklevel=2)
        return self._learned(batch, on_error)

    def learn_neural(self, weights: Path | None = None) -> int:
        """Adds neural features, for photos taken by night, to every view now and later, and gives the number of views.

        `weights` is a folder that holds `model.safetensors` of facebook/dinov2-small. Without one, its 88 MB are
        downloaded from Hugging Face into the usual cache, unless they are there.
        """
        return self._native.learn_neural(weights)

    def finder(self, landmarks: str | Iterable[str] | None = None, *, min_score: float = 0.5) -> Finder:
        """A finder of these landmarks, or of all, as they are now."""
        within("min_score", min_score, 0, 1)
        names = [landmarks] if isinstance(landmarks, str) else list(() if landmarks is None else landmarks)
        if landmarks is not None and not names:
            raise InvalidError("no landmark is named; leave the argument out to find them all")
        return Finder(self._native.finder(names, min_score))

    def identify(
        self,
        photo: Picture,
        *,
        at: Iterable[float] | None = None,
        accuracy_m: float | None = None,
        channels: Channels | None = None,
        min_score: float = 0.5,
        candidates: int = 5,
    ) -> Identification:
        """Which landmark fills a photo that was taken `at` (lat, lon), or else where its file says, if it does."""
        within("min_score", min_score, 0, 1)
        within("candidates", candidates, 0, MAX_RESULTS)
        if at is None and accuracy_m is not None:
            raise InvalidError("accuracy_m needs a position: give at=(lat, lon)")
        picture, fix = to_native(photo, channels), None if at is None else (*_to_position(at), accuracy_m)
        answer = json.loads(self._native.identify(picture, fix, min_score, candidates))
        return Identification._read(picture.name, answer)._showing(picture, photo)

    def landmarks(self, search: str = "", *, removed: bool = False) -> list[Landmark]:
        """The landmarks whose name or title contains `search`, by name; with `removed`, those that can be restored."""
        return [Landmark._read(data) for data in json.loads(self._native.landmarks(search, removed))]

    def near(self, at: Iterable[float], radius_m: float, *, limit: int = 100) -> list[tuple[Landmark, float]]:
        """The landmarks around (lat, lon), nearest first, each with its distance in metres."""
        within("radius_m", radius_m, 0, float("inf"))
        within("limit", limit, 0, MAX_RESULTS)
        found = json.loads(self._native.near(_to_position(at), radius_m, limit))
        return [(Landmark._read(data), distance_m) for data, distance_m in found]

    def photo(self, name: str, view: int = 1) -> bytes:
        """The file that a view was learned from."""
        return self._native.photo(name, view)

    def edit(self, name: str, *, rename: str | None = None, **details: Unpack[Details]) -> Landmark:
        """Changes what is given, and keeps the rest."""
        edited = self._native.edit(name, name if rename is None else rename, _to_details(details))
        return Landmark._read(json.loads(edited))

    def remove(self, name: str) -> None:
        """Removes a landmark. It can be restored until it is purged."""
        self._native.remove(name)

    def restore(self, name: str) -> None:
        """Brings back the landmark of this name that was removed last."""
        self._native.restore(name)

    def purge(self, name: str) -> None:
        """Erases the removed landmarks of this name, and their photos, for good."""
        self._native.purge(name)

    def export(self, path: Path, *, overwrite: bool = False) -> int:
        """Writes every landmark and its photos to one file, and gives their number."""
        if os.path.exists(path) and os.path.exists(self._location) and os.path.samefile(path, self._location):
            raise InvalidError(f"{path}: this is the catalog itself; export to another file")
        check_free(path, overwrite)
        return self._native.export(path)

    def import_file(self, path: Path, *, overwrite: bool = False, on_error: OnError = None) -> list[Learned]:
        """Adds an export's landmarks. With `overwrite`, its positions and annotations replace those that differ."""
        return self._learned(self._native.import_file(path, overwrite), on_error)

    def _learned(self, batch: tuple[str, list[Exception]], on_error: OnError) -> list[Learned]:
        learned = [Learned._read(data) for data in json.loads(batch[0])]
        pairs = self._native.look_alikes([view.landmark for view in learned if view.new and view.view == 1])
        notes = [f"{it.source}: this view is {it.grade} ({', '.join(it.flaws)})" for it in learned if it.flaws]
        notes += [f"{one!r} looks like {other!r}; if they are one, learn both under one name" for one, other in pairs]
        for note in notes:
            warnings.warn(note, DaymarkWarning, stacklevel=3)
        report(batch[1], on_error)
        return learned


def check_free(path: Path, overwrite: bool) -> None:
    """Refuses to write over anything but an ordinary file, and over that unless asked."""
    if os.path.exists(path) and not os.path.isfile(path):
        raise InvalidError(f"{path}: not an ordinary file")
    if os.path.exists(path) and not overwrite:
        raise FileExistsError(errno.EEXIST, "the file exists; overwrite=True replaces it", os.fspath(path))


def _to_position(at: Iterable[float]) -> tuple[float, float]:
    lat, lon = numbers(at, 2, "a position is (lat, lon)")
    return lat, lon


def _to_details(details: Details) -> str:
    if unknown := details.keys() - Details.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    at, radius_m = details.get("at"), details.get("radius_m")
    annotation = {
        "title": _to_translations(details.get("title")),
        "description": _to_translations(details.get("description")),
        "link": details.get("link"),
        "data": details.get("data"),
    }
    position = None if at is None else dict(zip(("lat", "lon"), _to_position(at), strict=True))
    radius_m = None if radius_m is None else float(radius_m)
    return to_json({"position": position, "radius_m": radius_m, "annotation": annotation})


def _to_translations(text: Text | None) -> dict[str, str]:
    if isinstance(text, str):
        return {"default": text}
    return {tag.lower().replace("_", "-"): words for tag, words in (text or {}).items()}
