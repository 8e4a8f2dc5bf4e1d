"""SIFT, the ratio test and homographies by themselves, with OpenCV's parameters and conventions."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from . import _native
from ._errors import InvalidError, within
from ._pictures import Channels, Picture, to_native

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray

DESCRIPTOR_BYTES = 128
MAX_TRIALS = 10_000_000


@dataclass(frozen=True, eq=False)
class Features:
    """A picture's keypoints, strongest first. Each array has a row for each."""

    points: NDArray[np.float32]
    """x and y, with the centre of the top-left pixel at (0, 0)."""
    sizes: NDArray[np.float32]
    """Diameters in pixels."""
    angles: NDArray[np.float32]
    """Degrees from 0 to 360, clockwise on the screen from the x axis."""
    responses: NDArray[np.float32]
    descriptors: NDArray[np.uint8]
    """128 bytes, in OpenCV's order and scale."""

    def __len__(self) -> int:
        return len(self.points)


class Sift:
    """A SIFT extractor. Keep it, since it reuses its buffers. A call runs on one thread, and threads may share it.

    The first five parameters are those of `cv2.SIFT_create`, in its order and with its defaults. `root` gives RootSIFT,
    which matches better, and `upright` gives every keypoint the angle 0.
    """

    def __init__(
        self,
        max_keypoints: int = 0,
        layers: int = 3,
        contrast_threshold: float = 0.04,
        edge_threshold: float = 10.0,
        sigma: float = 1.6,
        *,
        root: bool = False,
        upright: bool = False,
    ) -> None:
        within("max_keypoints", max_keypoints, 0, float("inf"))
        within("layers", layers, 1, 16)
        within("contrast_threshold", contrast_threshold, 0, 16)
        within("edge_threshold", edge_threshold, 1, 1e9)
        within("sigma", sigma, 0.5, 8)
        self._options = max_keypoints, layers, contrast_threshold, edge_threshold, sigma, root, upright
        self._native = _native.Sift(max_keypoints or None, *self._options[1:])

    def __getstate__(self) -> tuple[Any, ...]:
        return self._options

    def __setstate__(self, options: tuple[Any, ...]) -> None:
        self._options, self._native = options, _native.Sift(options[0] or None, *options[1:])

    def extract(self, picture: Picture, mask: ArrayLike | None = None, *, channels: Channels | None = None) -> Features:
        """The picture's features, without those centred where `mask`, of the picture's size, is zero or false."""
        import numpy as np

        if mask is not None and np.ndim(mask) != 2:
            raise InvalidError(f"a mask is rows × columns, and not {np.shape(mask)}")
        allowed = None if mask is None else to_native(np.not_equal(mask, 0).view(np.uint8), None, "mask")
        numbers, descriptors = self._native.extract(to_native(picture, channels), allowed)
        keypoints = numbers.reshape(-1, 5)
        sizes, angles, responses = keypoints[:, 2:].T.copy()
        return Features(keypoints[:, :2].copy(), sizes, angles, responses, descriptors.reshape(-1, DESCRIPTOR_BYTES))


def ratio_matches(first: Features | ArrayLike, second: Features | ArrayLike, ratio: float = 0.75) -> NDArray[np.intp]:
    """Lowe's ratio test: a row `(index in first, index in second)` for each match, the most distinct first.

    A descriptor matches its nearest in `second` if that is nearer than `ratio` times the second nearest. Either side
    is `Features` or an array of SIFT descriptors, which may be OpenCV's.
    """
    within("ratio", ratio, 0, 1)
    queries, stored = _descriptors(first), _descriptors(second)
    return _native.ratio_matches(queries, stored if len(stored) > 1 else stored[:0], ratio).reshape(-1, 2)


def find_homography(
    source: ArrayLike, target: ArrayLike, threshold: float = 3.0, *, max_trials: int = 2000
) -> tuple[NDArray[np.float64] | None, NDArray[np.bool_]]:
    """The 3 × 3 matrix that carries most `source` points to within `threshold` pixels of their `target`, and which.

    Points are N × 2 or N × 1 × 2, in pixels, and best first if you know. The matrix is None when nothing fits; one that
    mirrors or collapses the picture does not. The same points always give the same answer.
    """
    import numpy as np

    within("threshold", threshold, 1e-6, 1e6)
    within("max_trials", max_trials, 1, MAX_TRIALS)
    first, second = _points(source), _points(target)
    if len(first) != len(second):
        raise InvalidError(f"there are {len(first)} source points and {len(second)} target points")
    fit = _native.find_homography(np.ascontiguousarray(np.hstack([first, second])), threshold, max_trials)
    return (fit[0].reshape(3, 3), fit[1]) if fit else (None, np.zeros(len(first), bool))


def _descriptors(given: Features | ArrayLike) -> NDArray[np.uint8]:
    import numpy as np

    values = given.descriptors if isinstance(given, Features) else np.asarray(given)
    if values.ndim != 2 or values.shape[1] != DESCRIPTOR_BYTES:
        raise InvalidError(f"SIFT descriptors are N × {DESCRIPTOR_BYTES}, and not {values.shape}")
    if values.dtype != np.uint8 and not np.array_equal(values, np.clip(np.rint(values), 0, 255)):
        raise InvalidError("SIFT descriptors are whole numbers from 0 to 255; for RootSIFT, use Sift(root=True)")
    return np.ascontiguousarray(values, np.uint8)


def _points(given: ArrayLike) -> NDArray[np.float32]:
    import numpy as np

    points = np.asarray(given, np.float32)
    if points.size and points.shape[1:] not in ((2,), (1, 2)):
        raise InvalidError(f"points are N × 2 or N × 1 × 2, and not {points.shape}")
    if not np.isfinite(points).all():
        raise InvalidError("a point is infinite or not a number")
    return points.reshape(-1, 2)
