"""Finding landmarks in pictures, and following them through video."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from pathlib import PurePath
from typing import Any

from . import _native
from ._errors import OnError, report, within
from ._pictures import Channels, Corners, Path, Picture, to_native, to_paths, to_region
from ._results import Found, Sighting

MAX_THREADS = 1024
MAX_TIME_S = 1e12


def learn(
    photo: Picture,
    *,
    name: str | None = None,
    box: Iterable[float] | None = None,
    polygon: Corners | None = None,
    channels: Channels | None = None,
    min_score: float = 0.5,
) -> Finder:
    """Learns one landmark from a photo, or from a box `(x, y, width, height)` or polygon in it, and stores nothing.

    The landmark is named after its file unless `name` is given. A lower `min_score` finds more, and is wrong more
    often. For several landmarks or views, use a `Catalog`.
    """
    within("min_score", min_score, 0, 1)
    picture = to_native(photo, channels, "landmark")
    view = PurePath(picture.name).stem.strip() if name is None else name, picture, to_region(box, polygon)
    return Finder(_native.Finder.learn([view], min_score))


def set_threads(count: int | None) -> None:
    """Gives each call in this process so many threads of its own. With None, the default, calls share every core.

    Use 1 when you run calls side by side yourself. Results do not depend on it.
    """
    if count is not None:
        within("count", count, 1, MAX_THREADS)
    _native.set_threads(count or 0)


def check_fps(fps: float | None) -> None:
    if fps is not None:
        within("fps", fps, 0.001, 1000)


class Finder:
    """Finds a fixed set of landmarks. `learn` and `Catalog.finder` make one.

    Any number of threads may share it, and it pickles for other processes that run the same release.
    """

    def __init__(self, native: _native.Finder) -> None:
        self._native = native

    def __repr__(self) -> str:
        return f"<daymark.Finder of {self.landmarks}, min_score={self._native.min_score:.3g}>"

    @property
    def landmarks(self) -> list[str]:
        """The names of what it looks for."""
        return list(dict.fromkeys(self._native.names()))

    def find(self, picture: Picture, *, channels: Channels | None = None) -> Found:
        """Every instance of every landmark in one picture."""
        native = to_native(picture, channels)
        return Found._read(json.loads(self._native.find(native)))._showing(native, picture)

    def track(
        self, sources: Path | Iterable[Path], *, fps: float | None = None, on_error: OnError = None
    ) -> Iterator[Found]:
        """What is in each frame and photo of files, folders, a stream's URL or "camera:0", in order and as it comes.

        `fps` looks at only so many frames for each second. A source that cannot be read raises, or else goes to
        `on_error` while the rest are still searched.
        """
        frames = map(Found._read, self._search(sources, fps, on_error, gives_frames=True))
        return (found._in_file(found.source, found.time_s) for found in frames)

    def sightings(
        self, sources: Path | Iterable[Path], *, fps: float | None = None, on_error: OnError = None
    ) -> Iterator[Sighting]:
        """As `track`, with one result each time that a landmark has come and gone."""
        sightings = map(Sighting._read, self._search(sources, fps, on_error, gives_frames=False))
        return (it._in_file(it.source, it.best_s if it.to_s > it.from_s else None) for it in sightings)

    def tracker(self) -> Tracker:
        """A tracker for frames that you read yourself."""
        return Tracker(self._native.tracker())

    def _search(
        self, sources: Path | Iterable[Path], fps: float | None, on_error: OnError, gives_frames: bool
    ) -> Iterator[Any]:
        check_fps(fps)
        for result, error in self._native.search(to_paths(sources), fps, gives_frames):
            if error is None:
                yield json.loads(result)
            else:
                report([error], on_error)


class Tracker:
    """Follows a finder's landmarks through one video. `Finder.tracker` makes one."""

    def __init__(self, native: _native.Tracker) -> None:
        self._native = native

    def track(self, frame: Picture, time_s: float, *, channels: Channels | None = None) -> Found:
        """The confirmed landmarks in the next frame, which is `time_s` seconds into the video."""
        within("time_s", time_s, -MAX_TIME_S, MAX_TIME_S)
        native = to_native(frame, channels)
        return Found._read(json.loads(self._native.track(native, time_s)))._showing(native, frame)
