"""What callers give: pictures, paths and regions.

NumPy is imported only when an array comes or goes, so that the command starts quickly, and Pillow never first.
"""

from __future__ import annotations

import json
import sys
from collections.abc import Iterable
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from . import _native
from ._errors import InvalidError

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from PIL.Image import Image

Path: TypeAlias = str | PathLike[str]

Picture: TypeAlias = "Path | bytes | bytearray | memoryview | NDArray[Any] | Image"
"""A file's path, a file's bytes, a NumPy array of `uint8`, or a Pillow image."""

Channels: TypeAlias = Literal["rgb", "bgr", "rgba", "bgra"]
"""A colour array's channel order. A fourth channel is transparency only when it is named."""

Corners: TypeAlias = Iterable[Iterable[float]]


def to_native(picture: Picture, channels: Channels | None, name: str | None = None) -> _native.Picture:
    """`picture` as the library takes it. Unless it has a path, results and errors call it `name`."""
    if isinstance(picture, str | PathLike):
        return _native.Picture.from_path(picture)
    if isinstance(picture, bytes | bytearray | memoryview):
        return _native.Picture.from_bytes(name or "bytes", bytes(picture))
    pillow = sys.modules.get("PIL.Image")
    if pillow and isinstance(picture, pillow.Image):
        return _from_pillow(picture, name or "image")
    return _from_array(picture, channels, name or "array")


def _from_array(array: object, channels: Channels | None, name: str) -> _native.Picture:
    import numpy as np

    if not isinstance(array, np.ndarray):
        hint = " (cv2.imread gives None for a file that it cannot read)" if array is None else ""
        raise TypeError(f"a picture is a path, bytes, a NumPy array or a PIL image, not {type(array).__name__}{hint}")
    if array.dtype != np.uint8:
        raise InvalidError(f"{name}: pixels must be uint8, from 0 to 255, and these are {array.dtype}")
    pixels = array[:, :, None] if array.ndim == 2 else array
    if pixels.ndim != 3 or pixels.shape[2] not in (1, 3, 4) or pixels.size == 0:
        raise InvalidError(f"{name}: a picture is rows × columns, with 1, 3 or 4 channels last, and not {array.shape}")
    if channels not in (None, "rgb", "bgr", "rgba", "bgra") or (channels is None and pixels.shape[2] > 1):
        raise InvalidError(f'{name}: give channels="bgr" for an array from OpenCV, or "rgb", "bgra" or "rgba"')
    order = channels or ""
    return _native.Picture.from_array(name, pixels, order.startswith("b"), order.endswith("a"))


def _from_pillow(image: Any, name: str) -> _native.Picture:
    import numpy as np
    from PIL import ExifTags, ImageOps

    if image.getexif().get(ExifTags.Base.Orientation, 1) != 1:
        image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I;16"):
        return _from_array((np.asarray(image) >> 8).astype(np.uint8), None, name)
    if image.mode in ("I", "F"):
        raise InvalidError(f"{name}: mode {image.mode} has no fixed white; convert the image to L")
    mode = "RGBA" if image.has_transparency_data else "L" if image.mode == "L" else "RGB"
    return _from_array(np.asarray(image if image.mode == mode else image.convert(mode)), "rgba", name)


def to_paths(paths: Path | Iterable[Path]) -> list[Path]:
    return [paths] if isinstance(paths, str | PathLike) else list(paths)


def to_region(box: Iterable[float] | None, polygon: Corners | None) -> str:
    """The region as the library reads it. The library checks it against the photo."""
    if box is not None and polygon is not None:
        raise InvalidError("give a box or a polygon, not both")
    if box is not None:
        return to_json({"box": numbers(box, 4, "a box is (x, y, width, height)")})
    if polygon is not None:
        return to_json({"polygon": [numbers(corner, 2, "a polygon's corner is (x, y)") for corner in polygon]})
    return to_json("whole")


def numbers(values: Iterable[float], count: int, rule: str) -> list[float]:
    found = [] if isinstance(values, str) else [float(value) for value in values]
    if len(found) != count:
        raise InvalidError(f"{rule}, and not {values!r}")
    return found


def to_json(value: object) -> str:
    try:
        return json.dumps(value, allow_nan=False)
    except ValueError as error:
        raise InvalidError(f"{value!r} cannot be stored: {error}") from None
