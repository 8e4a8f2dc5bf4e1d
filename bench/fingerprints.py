#!/usr/bin/env python3
"""Measures the published methods of `find`, and the ablations of fingerprints, by `daymark eval`.
Prints F1 at the best threshold, and in brackets the CPU milliseconds for a frame, as a Markdown table.

python3 bench/fingerprints.py DATA methods
python3 bench/fingerprints.py DATA ablations --sample
"""

import argparse
import json
import resource
import statistics
import subprocess
import tempfile
from pathlib import Path

import cv2

from suite_tables import read, write

# Each suite, and the one frame in how many that a sample keeps.
SUITES = {"storefronts": 4, "roadsigns": 2, "logos": 4, "video": 20}
METHODS = ["--method sift", "--method sift-cosine", "--method fingerprints"]
ABLATIONS = [
    "",
    "--phrases pairs",
    "--phrases triplets",
    "--features keypoints",
    "--features edges",
    "--features patches",
    "--mu 0",
    "--mu 0.1",
    "--no-saliency",
]


def sample(suite: Path, step: int, folder: Path) -> Path:
    """A suite of the first round and every `step`th frame, with video frames saved as photos."""
    folder.mkdir()
    truth = read(suite / "truth.csv")
    kept = set(sorted({(row["source"], int(row["frame"])) for row in truth})[::step])
    photos = {(source, frame): suite / source for source, frame in kept}
    for source in {source for source, _ in kept if source.endswith(".mp4")}:
        video, frame = cv2.VideoCapture(str(suite / source)), 0
        while (decoded := video.read())[0]:
            if (source, frame) in kept:
                photos[source, frame] = folder / f"{source}-{frame}.png"
                cv2.imwrite(str(photos[source, frame]), decoded[1])
            frame += 1
    placed = [(row, photos.get((row["source"], int(row["frame"])))) for row in truth]
    write(folder / "truth.csv", [{**row, "source": str(photo), "frame": "0"} for row, photo in placed if photo])
    models = [row for row in read(suite / "models.csv") if row["round"] == "1"]
    write(folder / "models.csv", [{**row, "image": str(suite / row["image"])} for row in models])
    return folder


def measure(tool: str, suite: Path, options: str) -> tuple[float, float]:
    """F1 at the best threshold, and the CPU time for a frame, learning included."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    command = [tool, "eval", "--json", "--min-score", "0", str(suite), *options.split()]
    ran = subprocess.run(command, check=False, capture_output=True, text=True)
    if not ran.stdout and "no usable fingerprints" in ran.stderr:
        return 0, 0
    assert ran.returncode == 0, ran.stderr
    figures = json.loads(ran.stdout)
    seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    frames = len({(row["source"], row["frame"]) for row in read(suite / "truth.csv")})
    rounds = len({row["round"] for row in read(suite / "models.csv")})
    return figures["f1_at_best_threshold"], 1000 * seconds / frames / rounds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=lambda path: Path(path).resolve())
    parser.add_argument("table", choices=["methods", "ablations"])
    parser.add_argument("--sample", action="store_true", help="only the first round, and some of the frames")
    parser.add_argument("--tool", default="target/release/daymark")
    args = parser.parse_args()
    rows = METHODS if args.table == "methods" else [f"--method fingerprints {it}".strip() for it in ABLATIONS]
    print("| Options |", " | ".join(SUITES), "| Mean |\n" + "|---" * (len(SUITES) + 2) + "|")
    with tempfile.TemporaryDirectory() as work:
        suites = [args.data / name for name in SUITES]
        if args.sample:
            suites = [sample(suite, SUITES[suite.name], Path(work) / suite.name) for suite in suites]
        for options in rows:
            figures = [measure(args.tool, suite, options) for suite in suites]
            cells = " | ".join(f"{f1:.3f} ({ms:.0f})" for f1, ms in figures)
            print(f"| `{options}` | {cells} | {statistics.mean(f1 for f1, _ in figures):.3f} |", flush=True)


if __name__ == "__main__":
    main()
