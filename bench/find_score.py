#!/usr/bin/env python3
"""Fits the weights of find's score to labelled photo suites, and checks them on each suite when it is left out.

python3 bench/find_score.py DATA/storefronts DATA/roadsigns DATA/logos
"""

import argparse
import json
import subprocess
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from suite_tables import read, write

NAMES = [
    "BASE",
    "PER_DISTINCTION",
    "PER_INTERIOR",
    "PER_COLOUR",
    "PER_INLIER",
    "PER_LOG_SIZE",
    "PER_LOG_FORESHORTENING",
]
LEAST_SCORE, MIN_OVERLAP, CHANCE_INLIERS, LARGE = 0.005, 0.25, 6, 300
Array = NDArray[np.float64]


@dataclass
class Suite:
    """One row for each detection: its evidence, its shipped score, whether it is right, and its trial and photo."""

    evidence: Array
    scores: Array
    right: Array
    places: list[tuple[int, str]]
    positives: list[int]


def overlap(a: list[float], b: list[float]) -> float:
    width, height = (max(min(a[n] + a[n + 2], b[n] + b[n + 2]) - max(a[n], b[n]), 0) for n in (0, 1))
    return width * height / (a[2] * a[3] + b[2] * b[3] - width * height)


def terms(detection: dict[str, Any], box: list[float]) -> list[float]:
    """What each weight multiplies, as in find/score.rs."""
    evidence, homography = detection["evidence"], np.array(detection["homography"])
    centre = homography @ [box[0] + box[2] / 2, box[1] + box[3] / 2, 1]
    derivative = (homography[:2, :2] - np.outer(centre[:2] / centre[2], homography[2, :2])) / centre[2]
    most, least = np.linalg.svd(derivative, compute_uv=False)
    size = np.sqrt(most * least * box[2] * box[3])
    likeness = [evidence["distinction"], min(evidence["distinction"], evidence["interior"]), evidence["colour"]]
    return [1, *likeness, max(evidence["inliers"] - CHANCE_INLIERS, 0), np.log(min(size, LARGE)), np.log(most / least)]


def gather(daymark: str, folder: Path) -> Suite:
    truth: dict[str, list[dict[str, str]]] = defaultdict(list)
    models = read(folder / "models.csv")
    for row in read(folder / "truth.csv"):
        truth[str(folder / row["source"])] += [row] if row["landmark"] else []
    rows, positives = [], []
    for number in sorted({model["round"] for model in models}):
        chosen = [{**model, "image": str(folder / model["image"])} for model in models if model["round"] == number]
        with tempfile.TemporaryDirectory() as work:
            write(Path(work, "models.csv"), chosen)
            subprocess.run([daymark, "learn", "--from", "models.csv"], cwd=work, check=True, capture_output=True)
            find = [daymark, "find", "--json", "--min-score", str(LEAST_SCORE), *truth]
            lines = [json.loads(line) for line in subprocess.check_output(find, cwd=work).splitlines()]
        for model in chosen:
            positives.append(0)
            for line in (line for line in lines if line["source"] != model["image"]):
                boxes = [row for row in truth[line["source"]] if row["landmark"] == model["landmark"]]
                positives[-1] += any(row["difficult"] != "1" for row in boxes)
                for found in (found for found in line["detections"] if found["landmark"] == model["landmark"]):
                    hits = [
                        row for row in boxes if overlap(found["box"], [float(row[k]) for k in "xywh"]) >= MIN_OVERLAP
                    ]
                    if not hits or any(row["difficult"] != "1" for row in hits):
                        evidence = terms(found, [float(model[k]) for k in "xywh"])
                        rows.append((evidence, found["score"], bool(hits), (len(positives) - 1, line["source"])))
    evidence_rows, scores, right, places = zip(*rows, strict=True)
    return Suite(np.array(evidence_rows), np.array(scores), np.array(right, float), list(places), positives)


def fit(suites: list[Suite]) -> Array:
    """Logistic regression. Suites weigh alike, and sure "false alarms", which are unlabelled copies, not at all."""
    x, y = np.vstack([suite.evidence for suite in suites]), np.concatenate([suite.right for suite in suites])
    sure = np.concatenate([suite.scores > 0.95 for suite in suites])
    weight = np.concatenate([np.full(len(suite.right), 400 / sum(suite.positives)) for suite in suites])
    weight[sure & (y == 0)] = 0
    ridge, weights = np.diag(0.3 * x.var(0)), np.zeros(len(NAMES))
    for _ in range(15):
        p = 1 / (1 + np.exp(-x @ weights))
        weights += np.linalg.solve((x.T * weight * p * (1 - p)) @ x + ridge, x.T @ (weight * (y - p)) - ridge @ weights)
    return weights


def figures(suite: Suite, odds: Array) -> str:
    """The mean F1 of the trials, each photo answered by its best detection, and the precision of all detections."""
    best = {suite.places[n]: suite.right[n] for n in np.argsort(odds) if odds[n] >= 0}
    answers = [[right for place, right in best.items() if place[0] == trial] for trial in range(len(suite.positives))]
    f1 = np.mean([2 * sum(given) / (len(given) + count) for given, count in zip(answers, suite.positives, strict=True)])
    return f"f1 {f1:.3f}, precision {suite.right[odds >= 0].mean():.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suites", nargs="+", type=lambda path: Path(path).resolve())
    parser.add_argument("--daymark", default="target/release/daymark", type=lambda path: str(Path(path).resolve()))
    args = parser.parse_args()
    suites = {folder.name: gather(args.daymark, folder) for folder in args.suites}
    print(*(f"{name} {weight:.2f}" for name, weight in zip(NAMES, fit(list(suites.values())), strict=True)), sep="\n")
    for name, suite in suites.items():
        print(f"{name}, as shipped: {figures(suite, suite.scores - 0.5)}")
        if others := [other for other in suites.values() if other is not suite]:
            print(f"{name}, fitted to the others: {figures(suite, suite.evidence @ fit(others))}")


if __name__ == "__main__":
    main()
