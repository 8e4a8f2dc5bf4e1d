#!/usr/bin/env python3
"""Compares Daymark's SIFT with OpenCV's at the same settings, on one thread. Needs opencv-python-headless.

cargo build --release --example sift
python3 bench/sift.py DATA speed
python3 bench/sift.py DATA quality
"""

import argparse
import subprocess
import timeit
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

PROGRAM = Path(__file__).parent.parent / "target/release/examples/sift"
TOLERANCE = 2.5  # pixels between a keypoint and where the true homography puts its partner
RATIO = 0.8
RUNS = 5


@dataclass
class Features:
    keypoints: Array  # x, y, size
    descriptors: Array
    seconds: tuple[float, float]  # extracting, and matching the descriptors against themselves


def ours(picture: Array, runs: int = 0) -> Features:
    out = subprocess.check_output([PROGRAM, str(picture.shape[1]), str(runs)], input=picture.tobytes())
    count = (len(out) - 8) // 148
    numbers = np.frombuffer(out, np.float32, 2 + 5 * count)
    descriptors = np.frombuffer(out, np.uint8, offset=numbers.nbytes).reshape(-1, 128).astype(np.float32)
    return Features(numbers[2:].reshape(-1, 5)[:, :3], descriptors, (float(numbers[0]), float(numbers[1])))


def opencv(picture: Array, runs: int = 0) -> Features:
    extract = partial(cv2.SIFT.create().detectAndCompute, picture, None)
    keypoints, descriptors = extract()
    match = partial(cv2.BFMatcher().knnMatch, descriptors, descriptors, 2)
    extracting, matching = (min(timeit.repeat(work, number=1, repeat=runs), default=0) for work in (extract, match))
    return Features(np.array([(*k.pt, k.size) for k in keypoints]), descriptors, (extracting, matching))


def read(path: Path) -> Array:
    return np.asarray(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE))


def squared_distances(a: Array, b: Array) -> Array:
    return np.asarray((a**2).sum(1, keepdims=True) - 2 * a @ b.T + (b**2).sum(1))


def compare(a: Features, b: Features, b_from_a: Array, shape: tuple[int, ...]) -> tuple[float, int, int]:
    """Repeatability (the share of a's visible keypoints that b has at that place and size), right and all matches."""
    moved = np.c_[a.keypoints[:, :2], np.ones(len(a.keypoints))] @ b_from_a.T
    points = moved[:, :2] / moved[:, 2:]
    sizes = a.keypoints[:, 2] * np.sqrt(np.abs(np.linalg.det(b_from_a) / moved[:, 2] ** 3))
    visible = ((points >= 0) & (points < shape[::-1])).all(1)
    near = squared_distances(points.astype(np.float32), b.keypoints[:, :2].astype(np.float32)) < TOLERANCE**2
    rows, columns = np.nonzero(near)
    repeated = set(rows[np.abs(np.log(sizes[rows] / b.keypoints[columns, 2])) < np.log(1.3)])
    distances, every = squared_distances(a.descriptors, b.descriptors), np.arange(len(points))
    nearest = distances.argmin(1)
    first = distances[every, nearest]
    distances[every, nearest] = np.inf
    kept = first < RATIO**2 * distances.min(1)
    return len(repeated) / visible.sum(), (kept & near[every, nearest]).sum(), kept.sum()


def quality(data: Path) -> None:
    print("| Scene | SIFT | Keypoints | Repeatability | Correct matches | Precision |\n|---|---|---|---|---|---|")
    for first in sorted((data / "geometry/images").glob("*-1.jpg")):
        scene = first.stem.removesuffix("-1")
        pictures = [read(first.with_stem(f"{scene}-{n}")) for n in range(1, 7)]
        truths = [np.loadtxt(data / f"geometry/{scene}-1to{n}.txt") for n in range(2, 7)]
        for name, extract in (("OpenCV", opencv), ("Daymark", ours)):
            a, *others = map(extract, pictures)
            pairs = [compare(a, b, truth, pictures[0].shape) for b, truth in zip(others, truths, strict=True)]
            repeatability, right, kept = np.mean(pairs, axis=0)
            print(f"| {scene} | {name} | {len(a.keypoints)} | {repeatability:.3f} | {right:.0f} | {right / kept:.3f} |")


def speed(data: Path) -> None:
    print(
        "| Pictures | Keypoints | OpenCV | Daymark | Ratio | Matching: OpenCV | Daymark | Ratio |\n" + "|---" * 8 + "|"
    )
    buildings = [read(path) for path in sorted((data / "buildings/images").iterdir())[::80]]
    for pictures in ([p[200:296, 200:328] for p in buildings], buildings, [read(data / "geometry/images/bikes-1.jpg")]):
        theirs, mine = ([extract(picture, RUNS) for picture in pictures] for extract in (opencv, ours))
        slow, fast = (1000 * np.mean([found.seconds for found in side], axis=0) for side in (theirs, mine))
        times = " | ".join(f"{a:.2f} ms | {b:.2f} ms | {a / b:.1f}×" for a, b in zip(slow, fast, strict=True))
        height, width = pictures[0].shape
        print(f"| {width}×{height} | {np.mean([len(found.keypoints) for found in mine]):.0f} | {times} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds the geometry and buildings suites")
    parser.add_argument("measure", choices=["speed", "quality"])
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    {"speed": speed, "quality": quality}[arguments.measure](arguments.data)
