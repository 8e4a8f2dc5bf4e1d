#!/usr/bin/env python3
"""Times `rank`, `dedup` and the HTTP interface on thumbnails and on very large photos, on one thread and on two.
Prints milliseconds for a photo as a Markdown table, beside the time that OpenCV takes only to decode it.

python3 bench/sizes.py PHOTO.jpg
"""

import argparse
import os
import tempfile
import time
from collections.abc import Callable
from functools import partial
from http import HTTPStatus
from pathlib import Path

import cv2

from service import PROJECT, Client, Server, daymark, form

# Width, height, and how many photos.
SIZES = [(128, 96, 200), (1264, 948, 24), (4000, 3000, 6), (8000, 6000, 2)]
MODEL = PROJECT / "samples/buildings/mill-row.jpg"


def photos(original: Path, folder: Path, width: int, height: int, count: int) -> list[Path]:
    """Each is turned a little further than the last, so that none is a copy of another."""
    image = cv2.imread(str(original))
    assert image is not None
    image = cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)
    folder.mkdir()
    for n in range(count):
        turn = cv2.getRotationMatrix2D((width / 2, height / 2), 360 * n / count, 1)
        cv2.imwrite(
            str(folder / f"{n}.jpg"), cv2.warpAffine(image, turn, (width, height), borderMode=cv2.BORDER_REFLECT)
        )
    return sorted(folder.iterdir())


def decode(paths: list[Path]) -> None:
    for path in paths:
        cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)


def post_each(client: Client, path: str, paths: list[Path]) -> None:
    assert all(client.send("POST", path, photo.read_bytes())[0] == HTTPStatus.OK for photo in paths)


def post_rank(client: Client, paths: list[Path]) -> None:
    parts = [("model", MODEL.read_bytes()), *(("photo", path.read_bytes()) for path in paths)]
    assert client.send("POST", "/v1/rank", form(parts))[0] == HTTPStatus.OK


def milliseconds(work: Callable[[], object], count: int) -> str:
    times = []
    for _ in range(2):
        start = time.perf_counter()
        work()
        times.append(1000 * (time.perf_counter() - start) / count)
    return f"{min(times):.1f}" if min(times) < 100 else f"{min(times):.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("photo", type=Path, help="a sharp photo of 8 megapixels or more")
    original = parser.parse_args().photo
    print(
        "| Photo | Threads | Decoding | `dedup` | `rank` | `/v1/rank` | `identify` | `/v1/identify` |\n"
        + "|---" * 8
        + "|"
    )
    with tempfile.TemporaryDirectory() as work:
        catalog = f"{work}/catalog.db"
        daymark(catalog, "learn", "--from", PROJECT / "samples/buildings.csv")
        for width, height, count in SIZES:
            paths = photos(original, Path(work, str(width)), width, height, count)
            for threads in ("1", "2"):
                os.environ["RAYON_NUM_THREADS"] = threads
                with Server(catalog) as server:
                    jobs: list[Callable[[], object]] = [
                        partial(decode, paths),
                        partial(daymark, catalog, "dedup", *paths),
                        partial(daymark, catalog, "rank", MODEL, *paths),
                        partial(post_rank, Client(server), paths),
                        partial(daymark, catalog, "identify", *paths),
                        partial(post_each, Client(server), "/v1/identify", paths),
                    ]
                    cells = " | ".join(milliseconds(job, count) for job in jobs)
                print(f"| {width} by {height} | {threads} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
