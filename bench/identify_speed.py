#!/usr/bin/env python3
"""Times learn, identify, export and import, from thumbnails to 48 megapixels, on one thread and on two.

python3 bench/identify_speed.py DATA WORK

The photos are the buildings suite's, resized, with grain added so that large ones are as hard to decode as a camera's.
They are kept in WORK for the next run. Times are those of whole processes, divided by the number of photos.
"""

import argparse
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

from identify_scale import daymark
from suite_tables import read

# Width, height, and how many photos.
SIZES = [(160, 120, 80), (640, 480, 80), (4000, 3000, 8), (8000, 6000, 4)]


def resized(sources: list[Path], folder: Path, width: int, height: int) -> Path:
    if not folder.exists():
        folder.mkdir(parents=True)
        grain = np.random.default_rng(0).integers(0, 8, (height, width, 1), np.uint8).repeat(3, axis=2)
        for source in sources:
            photo = cv2.imread(str(source))
            assert photo is not None
            cv2.imwrite(str(folder / source.name), cv2.add(cv2.resize(photo, (width, height)), grain))
    return folder


def decoding_ms(folder: Path) -> float:
    start = time.perf_counter()
    count = sum(cv2.imread(str(path)) is not None for path in folder.iterdir())
    return 1000 * (time.perf_counter() - start) / count


def times_ms(known: Path, asked: Path, threads: int) -> list[float]:
    with tempfile.TemporaryDirectory() as work:
        catalog, other, file = (Path(work) / name for name in ("catalog.db", "other.db", "all.daymark"))
        option = f"--threads={threads}"
        return [
            daymark(catalog, "learn", option, "--from", known).wall_ms,
            daymark(catalog, "identify", option, asked).wall_ms,
            daymark(catalog, "export", option, file).wall_ms,
            daymark(other, "import", option, file).wall_ms,
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds the buildings suite")
    parser.add_argument("work", type=Path)
    arguments = parser.parse_args()
    suite = arguments.data / "buildings"
    catalog, queries = read(suite / "catalog.csv"), read(suite / "queries.csv")
    views = {row["landmark"]: suite / row["image"] for row in catalog}
    pairs = {row["accept"].split(";")[0]: suite / row["image"] for row in queries if row["accept"]}
    cv2.setNumThreads(1)
    print("| Photos | OpenCV's decoding | learn | identify | export | import |\n" + "|---" * 6 + "|")
    for width, height, count in SIZES:
        names = list(pairs)[:count]
        known = resized([views[name] for name in names], arguments.work / f"{width}-known", width, height)
        asked = resized([pairs[name] for name in names], arguments.work / f"{width}-asked", width, height)
        both = zip(times_ms(known, asked, 1), times_ms(known, asked, 2), strict=True)
        cells = " | ".join(f"{one / len(names):.1f}, {two / len(names):.1f} ({one / two:.1f}×)" for one, two in both)
        print(f"| {len(names)} of {width}×{height} | {decoding_ms(known):.1f} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
