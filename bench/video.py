#!/usr/bin/env python3
"""Measures tracking and the guide. Needs ffmpeg and GNU time.

    python3 bench/video.py DATA approach   when a sign is first recognised in clips that zoom towards it
    python3 bench/video.py DATA false      false sightings an hour, with 40 landmarks that the footage lacks
    python3 bench/video.py DATA hd         speed and memory at 1080p and 30 frames a second, with 10 landmarks
    python3 bench/video.py DATA hour       memory over a minute and over an hour, at five frames a second
    python3 bench/video.py DATA route      when the guide announces each stop

DATA holds the suites storefronts, logos, roadsigns, video, route and background.
"""

import statistics
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from find_score import overlap
from runner import Bench, main
from suite_tables import read, write

SIZE, FRAMES, FIRST_WIDTH, LAST_WIDTH = (320, 240), 90, 14, 90


def film(path: Path, frames: Iterable[Any]) -> None:
    raw = ["-f", "rawvideo", "-pix_fmt", "bgr24", "-s", f"{SIZE[0]}x{SIZE[1]}", "-r", "30", "-i", "-"]
    command = ["ffmpeg", "-v", "error", *raw, "-preset", "ultrafast", "-crf", "23", "-pix_fmt", "yuv420p", str(path)]
    subprocess.run(command, input=b"".join(frame.tobytes() for frame in frames), check=True)


def zoom(photo: Any, centre: tuple[float, float], scales: Any, rng: np.random.Generator) -> Iterator[tuple[Any, Any]]:
    """Frames from a shaking camera, each blurred along its own motion, with the transform from the photo."""
    shift, step = np.zeros(2), np.zeros(2)
    for scale in scales:
        step = 0.6 * step + rng.normal(0, 1.2, 2) - 0.1 * shift
        shift += step
        warp: Any = cv2.getRotationMatrix2D(centre, rng.normal(0, 0.4), float(scale))
        warp[:, 2] += np.divide(SIZE, 2) - centre + shift
        smooth = cv2.GaussianBlur(photo, (0, 0), max(0.01, 0.4 / scale - 0.3))
        exposures = [warp + np.c_[np.zeros((2, 2)), step * share] for share in (-0.4, 0, 0.4)]
        frame = np.mean([cv2.warpAffine(smooth, it, SIZE, borderMode=cv2.BORDER_REPLICATE) for it in exposures], 0)
        yield (frame + rng.normal(0, 3, (SIZE[1], SIZE[0], 1))).clip(0, 255).astype(np.uint8), warp


def approach(bench: Bench) -> None:
    models = bench.models("storefronts")
    bench.learn(models)
    truth, rng, boxes = read(bench.data / "storefronts/truth.csv"), np.random.default_rng(1), {}
    counts = [row["source"] for row in truth]
    single = [row for row in truth if row["landmark"] and counts.count(row["source"]) == 1 and float(row["w"]) >= 70]
    for number, row in enumerate(row for row in single if not any(m["image"].endswith(row["source"]) for m in models)):
        x, y, w, h = (float(row[key]) for key in "xywh")
        scales = 1 / np.linspace(w / FIRST_WIDTH, w / LAST_WIDTH, FRAMES)
        photo = cv2.imread(str(bench.data / "storefronts" / row["source"]))
        frames, warps = zip(*zoom(photo, (x + w / 2, y + h / 2), scales, rng), strict=True)
        film(bench.work / f"{number}.mp4", frames)
        boxes[f"{number}.mp4"] = [[*warp @ [x, y, 1], w * s, h * s] for warp, s in zip(warps, scales, strict=True)]
    for name, options in (("single frames", ["--no-track"]), ("tracked", [])):
        first: dict[str, tuple[int, float]] = dict.fromkeys(boxes, (FRAMES, float("inf")))
        shown, false = 0, 0
        for line in bench.run("find", *boxes, *options).lines:
            box = boxes[line["source"]][line["frame"]]
            right = sum(overlap(found["box"], box) >= 0.25 for found in line["detections"])
            shown, false = shown + right, false + len(line["detections"]) - right
            if right:
                first[line["source"]] = min(first[line["source"]], (line["frame"], box[2]))
        frame, width = (statistics.median(values) for values in zip(*first.values(), strict=True))
        print(f"{name}: first at frame {frame} and {width:.1f} px in the median of {len(boxes)} clips;", end=" ")
        print(f"{shown} right and {false} false detections")


def false(bench: Bench) -> None:
    rounds = [(number, bench.models(suite, number)) for suite in ("logos", "storefronts") for number in (1, 2)]
    bench.learn([{**model, "landmark": f"{model['landmark']}-{n}"} for n, models in rounds for model in models])
    rng, photos = np.random.default_rng(1), bench.background()[::8]
    for number, photo in enumerate(cv2.imread(str(path)) for path in photos):
        assert photo is not None
        centre = (photo.shape[1] / 2, photo.shape[0] / 2)
        film(bench.work / f"{number}.mp4", (frame for frame, _ in zoom(photo, centre, np.geomspace(0.8, 1.6, 45), rng)))
    real = [bench.data / "video" / f"{name}.mp4" for name in ("drive", "car4", "liquor")]
    for name, sources in (("zooms into photos", [bench.work]), ("real footage", real)):
        lines = bench.run("find", *sources).lines
        hours = sum({line["source"]: line["time_s"] for line in lines}.values()) / 3600
        tracks = {(line["source"], found["track"]) for line in lines for found in line["detections"]}
        print(
            f"{name}: {len(tracks)} false sightings in {60 * hours:.1f} minutes, or {len(tracks) / hours:.0f} an hour"
        )


def hd(bench: Bench) -> None:
    bench.learn(bench.models("video") + bench.models("logos")[:8])
    enlarge = "scale=960:540,split[a][b];[a][b]hstack,split[c][d];[c][d]vstack"
    measure_loops(bench, ["-filter_complex", enlarge, "-b:v", "8M"], 2)


def hour(bench: Bench) -> None:
    bench.learn(bench.models("video"))
    for loops in (6, 360):
        measure_loops(bench, ["-r", "5"], loops)


def measure_loops(bench: Bench, encoding: list[str], loops: int) -> None:
    """Searches ten seconds of a real clip, repeated."""
    for arguments in (
        ["-ss", 20, "-i", bench.data / "video/liquor.mp4", "-t", 10, *encoding, "-preset", "veryfast", "once.mp4"],
        ["-stream_loop", loops - 1, "-i", "once.mp4", "-c", "copy", "loops.mp4"],
    ):
        subprocess.run(["ffmpeg", "-v", "error", "-y", *map(str, arguments)], cwd=bench.work, check=True)
    run = bench.run("find", "loops.mp4")
    print(f"{10 * loops} s of video in {run.seconds:.1f} s and {run.megabytes:.0f} MB")


def route(bench: Bench) -> None:
    stops = read(bench.data / "route/stops.csv")
    bench.learn([{"landmark": stop["landmark"], "image": str(bench.data / "route" / stop["image"])} for stop in stops])
    write(bench.work / "route.csv", [{"landmark": stop["landmark"]} for stop in stops])
    for clip in ("route/walk", "route/detour", "video/drive"):
        print(f"{clip}, in frames after the stop's own:", end="")
        for event in bench.run("guide", "route.csv", bench.data / f"{clip}.mp4").lines:
            listed = stops[event["stop"]].get(f"{Path(clip).name}_frame")
            print(
                f" {event['event']} {event['stop']}" + (f" at {event['frame'] - int(listed):+};" if listed else ";"),
                end="",
            )
        print()


if __name__ == "__main__":
    main(__doc__, approach, false, hd, hour, route)
