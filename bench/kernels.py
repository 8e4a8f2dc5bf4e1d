#!/usr/bin/env python3
"""Compares the kernels of fingerprints with independent implementations, on a folder's photos.
Needs opencv-python-headless, scikit-image and scikit-learn.

cargo build --release --example kernels
python3 bench/kernels.py DATA/background/images
"""

import argparse
import subprocess
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, sparse, spatial
from skimage import color, feature, segmentation
from sklearn.cluster import spectral_clustering
from sklearn.metrics import adjusted_rand_score

Array = NDArray[Any]

PROGRAM = Path(__file__).parent.parent / "target/release/examples/kernels"
PHOTOS = 12


def ours(kernel: str, rgb: Array) -> Array:
    rgba = cv2.cvtColor(rgb, cv2.COLOR_RGB2RGBA)
    out = subprocess.check_output([PROGRAM, str(rgb.shape[1]), kernel], input=rgba.tobytes())
    return np.frombuffer(out, np.uint32).reshape(rgb.shape[:2])


def small(rgb: Array, size: tuple[int, int] = (64, 48)) -> Array:
    return cv2.resize(rgb, size, interpolation=cv2.INTER_AREA)


def places_and_colours(rgb: Array) -> tuple[Array, Array]:
    return np.indices(rgb.shape[:2]).reshape(2, -1).T.astype(float), color.rgb2luv(rgb).reshape(-1, 3)


def canny(rgb: Array) -> float:
    """F1 of edge pixels, within one pixel, against scikit-image, whose slopes are eight times ours."""
    mine = ours("canny", rgb) > 0
    theirs = feature.canny(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY).astype(float), 1, 8 * 4, 8 * 9, mode="nearest")
    found = sum((a & ndimage.binary_dilation(b, np.ones((3, 3)))).sum() for a, b in [(mine, theirs), (theirs, mine)])
    return float(found / (mine.sum() + theirs.sum()))


def felzenszwalb(rgb: Array) -> float:
    """Adjusted Rand index against scikit-image."""
    theirs = segmentation.felzenszwalb(rgb, scale=250, sigma=0.5, min_size=50)
    return float(adjusted_rand_score(theirs.ravel(), ours("felzenszwalb", rgb).ravel()))


def mean_shift(rgb: Array) -> float:
    """Adjusted Rand index against the definition, in floating point, over pixels outside its small patches."""
    rgb = small(rgb)
    places, colours = places_and_colours(rgb)
    at, modes = places, colours
    for _ in range(10):
        near = (spatial.distance.cdist(at, places) <= 7) & (spatial.distance.cdist(modes, colours) <= 14)
        weights = near / np.maximum(near.sum(1, keepdims=True), 1)
        at, modes = weights @ places, weights @ colours
    linked = (spatial.distance.cdist(places, places) < 1.5) & (spatial.distance.cdist(modes, modes) < 7)
    theirs = sparse.csgraph.connected_components(linked)[1]
    large = np.bincount(theirs)[theirs] >= 20
    return float(adjusted_rand_score(theirs[large], ours("mean-shift", rgb).ravel()[large]))


def normalized_cuts(rgb: Array) -> float:
    """The mean share of a part's affinity that stays within it, over scikit-learn's on the graph of all pixels."""
    rgb = small(rgb)
    apart, unlike = (spatial.distance.cdist(it, it, "sqeuclidean") for it in places_and_colours(rgb))
    affinity = sparse.csr_matrix(
        np.exp(-apart / 16) * np.maximum(np.exp(-unlike / 144), 1e-3) * (0 < apart) * (apart <= 16)
    )

    def association(labels: Array) -> float:
        parts = np.eye(labels.max() + 1)[labels][:, np.unique(labels)]
        between = parts.T @ (affinity @ parts)
        return float(np.mean(between.diagonal() / between.sum(1)))

    theirs = spectral_clustering(affinity, n_clusters=10, random_state=0)
    return association(ours("normalized-cuts", rgb).ravel()) / association(theirs)


def saliency(rgb: Array) -> float:
    """Correlation with the paper's five lines, in NumPy."""
    rgb = small(rgb, (64, 64))
    spectrum = np.fft.fft2(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY))
    logs = np.log(np.abs(spectrum) + 1e-9)
    residual = logs - ndimage.uniform_filter(logs, 3, mode="wrap")
    energy = np.abs(np.fft.ifft2(np.exp(residual + 1j * np.angle(spectrum)))) ** 2
    theirs = ndimage.gaussian_filter(energy, 2.5, mode="nearest")
    return float(np.corrcoef(np.minimum(20 * theirs / theirs.mean(), 255).ravel(), ours("saliency", rgb).ravel())[0, 1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("photos", type=Path)
    paths = sorted(parser.parse_args().photos.glob("*.jpg"))
    photos = [cv2.imread(str(path), cv2.IMREAD_COLOR_RGB) for path in paths[:: max(len(paths) // PHOTOS, 1)][:PHOTOS]]
    for compare in (canny, felzenszwalb, mean_shift, normalized_cuts, saliency):
        figures = [compare(photo) for photo in photos if photo is not None]
        print(f"{compare.__name__:16} median {np.median(figures):.3f}  least {min(figures):.3f}  {compare.__doc__}")


if __name__ == "__main__":
    main()
