#!/usr/bin/env python3
"""Times the Python module, which must be installed. Needs opencv-python-headless.

    python3 bench/python.py DATA frame        a 640 × 480 frame, against the Rust library
    python3 bench/python.py DATA threads      two threads against one
    python3 bench/python.py DATA sift         SIFT, matching and homographies, against OpenCV in the same process
    python3 bench/python.py DATA operations   each operation, against the command

First run `cargo build --release --bins --example frame`. DATA holds the suites buildings, geometry and video.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import tempfile
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np

import daymark
from sift import read

PROJECT = Path(__file__).resolve().parent.parent
SIGN, STREET = PROJECT / "samples/sign.jpg", PROJECT / "samples/streets/street-1.jpg"
RELEASE = PROJECT / "target/release"

Work = Callable[[], object]


def seconds(work: Work) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def medians(runs: int, *timers: Callable[[], float]) -> list[float]:
    """Each timer's median in milliseconds. They take turns, so that a change in the machine's pace touches all."""
    return [
        1000 * statistics.median(times) for times in zip(*([it() for it in timers] for _ in range(runs)), strict=True)
    ]


def race(runs: int, *works: Work) -> list[float]:
    return medians(runs, *(partial(seconds, work) for work in works))


def frame(_: Path) -> None:
    finder, pixels = daymark.learn(SIGN), np.asarray(cv2.imread(str(STREET)))
    calls = partial(finder.find, pixels, channels="bgr"), partial(finder.find, pixels[..., ::-1], channels="rgb")
    print("| Threads | Rust | Python | Adds | Python, strided | Adds |\n" + "|---" * 6 + "|")
    for threads in (None, 1):
        daymark.set_threads(threads)
        environment = os.environ | {"RAYON_NUM_THREADS": str(threads or 0)}
        line = [RELEASE / "examples/frame", SIGN, STREET]
        with subprocess.Popen(line, 0, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment) as process:
            rust, *ours = medians(300, partial(ask, process), *(partial(seconds, call) for call in calls))
        print(f"| {threads or 'all'} | {rust:.2f} ms |", *(f"{it:.2f} ms | {it / rust - 1:.1%} |" for it in ours))


def ask(process: "subprocess.Popen[bytes]") -> float:
    assert process.stdin and process.stdout
    process.stdin.write(b"\n")
    return float(process.stdout.readline())


def threads(_: Path) -> None:
    daymark.set_threads(1)
    pixels = np.asarray(cv2.imread(str(STREET)))
    print("| Call | One thread | Two | Gain |\n" + "|---" * 4 + "|")
    with tempfile.TemporaryDirectory() as work, ThreadPoolExecutor(1) as one, ThreadPoolExecutor(2) as two:
        (town := daymark.Catalog(Path(work, "town.db"))).learn_from(PROJECT / "samples/buildings.csv")
        for call in (daymark.learn(SIGN).find, town.identify, daymark.Sift().extract):
            batch = partial(repeat, partial(call, pixels, channels="bgr"), 100)
            alone, together = (it / 100 for it in race(5, partial(batch, one), partial(batch, two)))
            print(f"| `{call.__qualname__}` | {alone:.2f} ms | {together:.2f} ms | {alone / together:.2f}× |")


def repeat(work: Work, count: int, pool: ThreadPoolExecutor) -> None:
    for job in [pool.submit(work) for _ in range(count)]:
        job.result()


def sift(data: Path) -> None:
    buildings = [read(path) for path in sorted((data / "buildings/images").iterdir())[::80]]
    first, second = (read(data / f"geometry/images/bikes-{n}.jpg") for n in (1, 3))
    theirs, ours = cv2.SIFT.create(), daymark.Sift()
    a, b = ours.extract(first), ours.extract(second)
    floats, pairs = [it.descriptors.astype(np.float32) for it in (a, b)], daymark.ratio_matches(a, b, 0.9)
    source, target = a.points[pairs[:, 0]], b.points[pairs[:, 1]]

    def extracting(pictures: list[Any]) -> tuple[str, int, Work, Work]:
        name = "SIFT, {1}×{0}".format(*pictures[0].shape)
        opencv = partial(theirs.detectAndCompute, mask=None)
        return name, len(pictures), lambda: list(map(opencv, pictures)), lambda: list(map(ours.extract, pictures))

    steps: list[tuple[str, int, Work, Work]] = [
        extracting([it[200:296, 200:328] for it in buildings]),
        extracting(buildings),
        extracting([first]),
        (
            f"Ratio test, {len(a)} × {len(b)}",
            1,
            lambda: [m for m, n in cv2.BFMatcher().knnMatch(floats[0], floats[1], 2) if m.distance < 0.75 * n.distance],
            lambda: daymark.ratio_matches(a, b),
        ),
        (
            f"Homography, {len(pairs)} pairs",
            1,
            lambda: cv2.findHomography(source, target, cv2.RANSAC),
            lambda: daymark.find_homography(source, target),
        ),
    ]
    print("| Step | Threads | OpenCV | Daymark | Ratio |\n" + "|---" * 5 + "|")
    for name, count, *works in steps:
        for most in (1, None):
            cv2.setNumThreads(most or -1)
            daymark.set_threads(most)
            slow, fast = (it / count for it in race(7, *works))
            print(f"| {name} | {most or 'all'} | {slow:.2f} ms | {fast:.2f} ms | {slow / fast:.1f}× |")


def operations(data: Path) -> None:
    def compare(name: str, arguments: list[Any], ours: Work, runs: int = 5) -> None:
        line = [RELEASE / "daymark", "--json", *arguments]
        run = partial(subprocess.run, line, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        command, python = race(runs, run, ours)
        print(f"| {name} | {command:.0f} ms | {python:.0f} ms | {python / command:.2f} |", flush=True)

    warnings.simplefilter("ignore", daymark.DaymarkWarning)
    photos, clip = sorted((data / "buildings/images").iterdir())[:100], data / "video/liquor.mp4"
    print("| Operation | Command | Python | Ratio |\n" + "|---" * 4 + "|")
    with tempfile.TemporaryDirectory() as work:
        os.chdir(work)
        cv2.imwrite("large.jpg", cv2.resize(np.asarray(cv2.imread(str(STREET))), (4000, 3000)))
        for count in (1, len(photos)):
            table, names = Path(f"{count}.csv"), [f"ours-{count}.db", f"theirs-{count}.db"]
            table.write_text("landmark,image\n" + "".join(f"{path.stem},{path}\n" for path in photos[:count]))
            arguments = ["learn", "--catalog", names[1], "--from", table]
            compare(f"learn, a table of {count}", arguments, partial(learn_table, names[0], table), 1)
        shutil.copy(names[1], "daymark.db")
        daymark.Catalog().learn("sign", SIGN)
        find = ["find", "--landmark", "sign"]
        sources: dict[str, list[Any]] = {"0.3 MP": [STREET], "12 MP": ["large.jpg"], "100 photos": photos}
        for name, paths in (sources | {"58 s of video": [clip]}).items():
            compare(f"find, {name}", [*find, *paths], partial(track, paths), 3)
        for name, paths in sources.items():
            compare(f"identify, {name}", ["identify", *paths], partial(identify, paths), 3)
        for some in (photos[:4], photos):
            compare(f"rank, {len(some)} photos", ["rank", SIGN, *some], partial(daymark.rank, SIGN, some), 3)
            compare(f"dedup, {len(some)} photos", ["dedup", *some], partial(daymark.dedup, some))


def learn_table(catalog: str, table: Path) -> object:
    return daymark.Catalog(catalog).learn_from(table)


def track(paths: list[Path]) -> object:
    return list(daymark.Catalog().finder("sign").track(paths))


def identify(paths: list[Path]) -> object:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(daymark.Catalog().identify, paths))


if __name__ == "__main__":
    measures = {measure.__name__: measure for measure in (frame, threads, sift, operations)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=lambda path: Path(path).resolve())
    parser.add_argument("measure", choices=measures)
    options = parser.parse_args()
    measures[options.measure](options.data)
