#!/usr/bin/env python3
"""Turns the logos suite into a suite for `rank`: each brand's first model against 15 of its photos and 35 of others'.

python3 bench/rank_logos.py DATA/logos FOLDER
target/release/daymark eval FOLDER
"""

import argparse
import random
from pathlib import Path

import cv2

from suite_tables import read, write

RELEVANT, OTHERS = 15, 35


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("logos", type=lambda path: Path(path).resolve())
    parser.add_argument("folder", type=Path)
    args = parser.parse_args()
    args.folder.mkdir(exist_ok=True)
    rng, truth, queries, results = random.Random(1), read(args.logos / "truth.csv"), [], []
    for model in (row for row in read(args.logos / "models.csv") if row["round"] == "1"):
        brand, (x, y, w, h) = model["landmark"], (int(model[side]) for side in "xywh")
        photo = cv2.imread(str(args.logos / model["image"]))
        assert photo is not None
        cv2.imwrite(str(args.folder / f"{brand}.png"), photo[y : y + h, x : x + w])
        queries.append({"search": brand, "model": f"{brand}.png"})
        own = {row["source"] for row in truth if row["landmark"] == brand}
        others = {row["source"] for row in truth} - own
        chosen = rng.sample(sorted(own - {model["image"]}), RELEVANT) + rng.sample(sorted(others), OTHERS)
        rng.shuffle(chosen)
        results += [{"search": brand, "image": str(args.logos / it), "relevant": str(int(it in own))} for it in chosen]
    write(args.folder / "queries.csv", queries)
    write(args.folder / "results.csv", results)


if __name__ == "__main__":
    main()
