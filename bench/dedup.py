#!/usr/bin/env python3
"""Measures `daymark dedup` on edited copies of a folder's photos: what it finds, what it wrongly joins, and how its
time grows.

    bench/dedup.py DATA/background/images
"""

import argparse
import json
import random
import resource
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import cv2
from cv2.typing import MatLike

CAPTIONS = ["Greetings from here", "(c) Example Press", "WHEN YOU SEE IT"]


def resized(image: MatLike, rng: random.Random) -> MatLike:
    scale = rng.choice([rng.uniform(0.35, 0.9), rng.uniform(1.1, 1.6)])
    return cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)


def cropped(image: MatLike, rng: random.Random) -> MatLike:
    height, width = (round(side * rng.uniform(0.6, 0.95)) for side in image.shape[:2])
    y, x = rng.randint(0, image.shape[0] - height), rng.randint(0, image.shape[1] - width)
    return image[y : y + height, x : x + width]


def reencoded(image: MatLike, rng: random.Random) -> MatLike:
    _, encoded = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, rng.randint(15, 60)])
    decoded = cv2.imdecode(encoded, cv2.IMREAD_COLOR)
    assert decoded is not None
    return decoded


def captioned(image: MatLike, rng: random.Random) -> MatLike:
    """One of a few captions, which many photos therefore share: over the picture, on a bar, or on an added bar."""
    bar, style = round(image.shape[0] * 0.15), rng.choice(["over", "bar", "added"])
    image = cv2.copyMakeBorder(image, 0, bar * (style == "added"), 0, 0, cv2.BORDER_CONSTANT)
    if style == "bar":
        image[-bar:] = 0
    origin, size = (image.shape[1] // 20, image.shape[0] - bar // 3), image.shape[1] / 420
    return cv2.putText(image, rng.choice(CAPTIONS), origin, cv2.FONT_HERSHEY_DUPLEX, size, (255, 255, 255), 2)


def mirrored(image: MatLike, _: random.Random) -> MatLike:
    return cv2.flip(image, 1)


def three_edits(image: MatLike, rng: random.Random) -> MatLike:
    for edit in rng.sample(EDITS[:-1], 3):
        image = edit(image, rng)
    return image


EDITS: list[Callable[[MatLike, random.Random], MatLike]] = [
    resized,
    cropped,
    reencoded,
    captioned,
    mirrored,
    three_edits,
]


def read(path: Path) -> MatLike:
    image = cv2.imread(str(path))
    assert image is not None, path
    return image


def dedup(tool: str, paths: list[Path]) -> tuple[list[list[Path]], dict[str, float]]:
    start, cpu_before = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    printed = subprocess.check_output([tool, "dedup", "--json", *map(str, paths)], text=True)
    cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu_before
    groups = [[Path(copy["source"]) for copy in json.loads(line)["copies"]] for line in printed.splitlines()]
    return groups, {"seconds": round(time.perf_counter() - start, 2), "cpu_seconds": round(cpu, 2)}


def accuracy(tool: str, photos: list[Path], work: Path) -> dict[str, object]:
    """Each photo gets one copy, so that no copy can be found by way of another."""
    rng, original_of, edit_of = random.Random(1), {}, {}
    for n, photo in enumerate(photos):
        copy, edit = work / f"{photo.stem}-copy.jpg", EDITS[n % len(EDITS)]
        cv2.imwrite(str(copy), edit(read(photo), rng), [cv2.IMWRITE_JPEG_QUALITY, 85])
        original_of[copy], edit_of[copy] = photo, edit.__name__
    groups, _ = dedup(tool, [*photos, *original_of])
    found = Counter(edit_of[path] for group in groups for path in group if original_of.get(path) in group)
    originals = [sorted({original_of.get(path, path).name for path in group}) for group in groups]
    return {
        "found": found.total() / len(photos),
        "found_by_edit": {edit: f"{found[edit]}/{count}" for edit, count in Counter(edit_of.values()).items()},
        "different_photos_joined": [names for names in originals if len(names) > 1],
    }


def growth(tool: str, photos: list[Path], work: Path) -> dict[str, object]:
    """Both sets hold five copies of each picture. The photos upside down are the larger set's further pictures."""
    rng, folders = random.Random(2), [work / "first", work / "rest"]
    for folder in folders:
        folder.mkdir()
    for n in range(2000):
        picture = read(photos[n % len(photos)])
        picture = cv2.flip(picture, 0) if n // len(photos) % 2 else picture
        for copy, edit in enumerate(rng.sample(EDITS, 5)):
            cv2.imwrite(str(folders[n % 10 > 0] / f"{n}-{copy}.jpg"), edit(picture, rng))
    return {"1000_images": dedup(tool, folders[:1])[1], "10000_images": dedup(tool, folders)[1]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("photos", type=Path, help="a folder of 1,000 different JPEG photos")
    parser.add_argument("--tool", default="target/release/daymark")
    parser.add_argument("--only", choices=["accuracy", "growth"])
    args = parser.parse_args()
    for measure in (accuracy, growth):
        if args.only in (None, measure.__name__):
            with tempfile.TemporaryDirectory() as work:
                print(json.dumps(measure(args.tool, sorted(args.photos.glob("*.jpg")), Path(work))))


if __name__ == "__main__":
    main()
