"""Ranking photos, and grouping their copies."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from os import PathLike
from typing import TypeAlias, TypeVar

from . import _native
from ._errors import DaymarkError, OnError, report
from ._pictures import Channels, Corners, Path, Picture, to_native, to_paths, to_region
from ._records import Drawn
from ._results import Copies, Ranked

Photos: TypeAlias = "Path | Iterable[Picture] | Mapping[str, Picture]"
Shown = TypeVar("Shown", bound=Drawn)


def rank(
    model: Picture,
    photos: Photos,
    *,
    box: Iterable[float] | None = None,
    polygon: Corners | None = None,
    diverse: bool = False,
    neural: bool = False,
    channels: Channels | None = None,
    on_error: OnError = None,
) -> list[Ranked]:
    """Orders photos by whether they show what `model`, or its box or polygon, does.

    `photos` are files, folders and pictures in memory. Results name the latter by their index, or by their key in a
    dict. `diverse` folds each picture's copies into its best one. `neural` gives the photos that show nothing a second
    look, with the weights that `Catalog.learn_neural` fetches. A photo that cannot be read raises, or else goes to
    `on_error` and is left out.
    """
    files, in_memory = _gather(photos, channels, on_error)
    subject = to_native(model, channels, "model"), to_region(box, polygon)
    results, errors = _native.rank(*subject, files + in_memory, diverse, neural, on_error is None)
    report(errors, on_error)
    return _showing(((Ranked._read(data), data["source"]) for data in json.loads(results)), files)


def dedup(photos: Photos, *, channels: Channels | None = None, on_error: OnError = None) -> list[Copies]:
    """Groups the resized, cropped, re-encoded, captioned and mirrored copies of each picture.

    `photos` and `on_error` are as for `rank`. No file is changed.
    """
    files, in_memory = _gather(photos, channels, on_error)
    results, errors = _native.dedup(files + in_memory, on_error is None)
    report(errors, on_error)
    return _showing(((Copies._read(data), data["best"]) for data in json.loads(results)), files)


def _showing(results: Iterable[tuple[Shown, str]], files: list[_native.Picture]) -> list[Shown]:
    names = {file.name for file in files}
    return [result._in_file(source) if source in names else result for result, source in results]


def _gather(
    photos: Photos, channels: Channels | None, on_error: OnError
) -> tuple[list[_native.Picture], list[_native.Picture]]:
    """The files, each once, and the pictures from memory, compressed."""
    if isinstance(photos, str | PathLike):
        photos = to_paths(photos)
    paths, in_memory = [], []
    for name, photo in photos.items() if isinstance(photos, Mapping) else enumerate(photos):
        if isinstance(photo, str | PathLike):
            paths.append(photo)
            continue
        try:
            in_memory.append(to_native(photo, channels, str(name)).encoded())
        except DaymarkError as error:
            report([error], on_error)
    files, errors = _native.photo_paths(paths)
    report(errors, on_error)
    return files, in_memory
