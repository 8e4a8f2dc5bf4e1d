#!/usr/bin/env python3
"""Measures how `find` scales. Needs ffmpeg and GNU time.

    python3 bench/find.py DATA landmarks   the first round of logos, among up to 482 landmarks cut from other photos
    python3 bench/find.py DATA pixels      one photo, from a thumbnail to 48 megapixels, with a sign 24 pixels wide
    python3 bench/find.py DATA files       10 to 1,000 photos
    python3 bench/find.py DATA video       240p to 4K video, beside the time that decoding alone takes

DATA holds the suites logos, video and background.
"""

import statistics
import subprocess
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from find_score import MIN_OVERLAP, overlap
from runner import Bench, Line, Run, main
from suite_tables import read

SIGN = Path(__file__).parent.parent.resolve() / "samples/sign.jpg"


def mean_f1(lines: list[Line], models: list[dict[str, str]], truth: dict[tuple[str, str], list[Line]]) -> float:
    """As `daymark eval` has it: each photo is answered by its best detection of a landmark."""
    scores = []
    for model in models:
        answers, positives = [], 0
        for line in (line for line in lines if line["source"] != model["image"]):
            boxes = truth[line["source"], model["landmark"]]
            positives += any(not box["difficult"] for box in boxes)
            for found in (found for found in line["detections"] if found["landmark"] == model["landmark"]):
                hits = [box["difficult"] for box in boxes if overlap(found["box"], box["box"]) >= MIN_OVERLAP]
                if not hits or not all(hits):
                    answers.append(bool(hits))
                    break
        scores.append(2 * sum(answers) / (len(answers) + positives))
    return statistics.mean(scores)


def landmarks(bench: Bench) -> None:
    truth, sources = defaultdict(list), {}
    for row in read(bench.data / "logos/truth.csv"):
        source = str(bench.data / "logos" / row["source"])
        sources[source] = True
        if row["landmark"]:
            box = [float(row[key]) for key in "xywh"]
            truth[source, row["landmark"]].append({"box": box, "difficult": row["difficult"] == "1"})
    logos, rng, others = bench.models("logos"), np.random.default_rng(1), []
    for number, path in enumerate(bench.background()[:964:2]):
        w, h = rng.integers(80, 220), rng.integers(60, 160)
        x, y = rng.integers(0, 240 - w), rng.integers(0, 180 - h)
        others.append(
            {"landmark": f"other-{number}", "image": str(path), "x": f"{x}", "y": f"{y}", "w": f"{w}", "h": f"{h}"}
        )
    print("| Landmarks | F1 of the logos | Detections of the others | ms a photo | Memory |\n" + "|---" * 5 + "|")
    for added in (logos, others[:82], others[82:]):
        bench.learn(added)
        count, run = len(bench.run("list").lines), bench.run("find", *sources)
        false = sum(found["landmark"].startswith("other-") for line in run.lines for found in line["detections"])
        f1, each = mean_f1(run.lines, logos, truth), 1000 * run.seconds / len(sources)
        print(f"| {count} | {f1:.3f} | {false} | {each:.1f} | {run.megabytes:.0f} MB |", flush=True)


def mosaic(photos: list[Path], width: int, height: int) -> Any:
    """Photos side by side at their own sharpness, so that a large picture is as busy as a small one."""
    tiles = (cv2.resize(np.asarray(cv2.imread(str(path))), (400, 300)) for path in photos)
    rows = [np.hstack([next(tiles) for _ in range(0, width, 400)]) for _ in range(0, height, 300)]
    return np.vstack(rows)[:height, :width]


def pixels(bench: Bench) -> None:
    bench.run("learn", "sign", SIGN, "--box", "0,0,300,120")
    sign = np.asarray(cv2.imread(str(SIGN)))
    small = cv2.resize(sign, (24, round(24 * sign.shape[0] / sign.shape[1])), interpolation=cv2.INTER_AREA)
    print("| Photo | Detections | One thread | Two | Gain | Memory |\n" + "|---" * 6 + "|")
    for width, height in ((160, 120), (640, 480), (1264, 948), (4000, 3000), (8000, 6000)):
        photo, x, y = mosaic(bench.background(), width, height), width // 3, height // 3
        photo[y : y + small.shape[0], x : x + 24] = small
        cv2.imwrite(str(bench.work / "photo.jpg"), photo, [cv2.IMWRITE_JPEG_QUALITY, 92])
        one, two = (bench.run("find", "photo.jpg", "--threads", threads, repeats=3) for threads in (1, 2))
        hits = [overlap(found["box"], [x, y, 24, small.shape[0]]) > 0.5 for found in two.lines[0]["detections"]]
        print(f"| {width}×{height} | {sum(hits)} right, {len(hits) - sum(hits)} false | {compare(one, two)} |")


def compare(one: Run, two: Run) -> str:
    times = " | ".join(f"{1000 * run.seconds:,.0f} ms" for run in (one, two))
    return f"{times} | {one.seconds / two.seconds:.2f}× | {two.megabytes:.0f} MB"


def files(bench: Bench) -> None:
    bench.run("learn", "sign", SIGN, "--box", "0,0,300,120")
    print("| Photos | One thread | Two | Gain | Memory |\n" + "|---" * 5 + "|")
    for count in (10, 100, 1000):
        one, two = (bench.run("find", *bench.background()[:count], "--threads", threads) for threads in (1, 2))
        print(f"| {count:,} | {compare(one, two)} |")


def video(bench: Bench) -> None:
    bench.learn(bench.models("video") + bench.models("logos")[:8])
    print("| Video | Frames | Decoding alone | `find` | Frames a second | Memory |\n" + "|---" * 6 + "|")
    for size, loops in (("426x240", 1), ("1280x720", 1), ("1920x1080", 1), ("1920x1080", 10), ("3840x2160", 1)):
        encode = ["-ss", 20, "-i", bench.data / "video/liquor.mp4", "-t", 4, "-r", 30, "-s", size]
        for arguments in (
            [*encode, "-preset", "superfast", "once.mp4"],
            ["-stream_loop", loops - 1, "-i", "once.mp4", "-c", "copy", "clip.mp4"],
            ["-i", "clip.mp4", "-f", "null", "-"],
        ):
            start = time.monotonic()
            subprocess.run(["ffmpeg", "-v", "error", "-y", *map(str, arguments)], cwd=bench.work, check=True)
        decoding, run = time.monotonic() - start, bench.run("find", "clip.mp4")
        times = f"{decoding:.2f} s | {run.seconds:.2f} s | {len(run.lines) / run.seconds:.0f}"
        print(f"| {size.replace('x', '×')} | {len(run.lines):,} | {times} | {run.megabytes:.0f} MB |", flush=True)


if __name__ == "__main__":
    main(__doc__, landmarks, pixels, files, video)
