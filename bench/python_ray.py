#!/usr/bin/env python3
"""Scans one long video with the command and on Ray, and compares their times and rows.

    python3 bench/python_ray.py DATA --minutes 10

It needs ffmpeg, the module with its `ray` extra, and `cargo build --release`. DATA holds the video suite.
"""

import argparse
import csv
import subprocess
import tempfile
from pathlib import Path

import daymark
from local_ray import local_ray
from python import RELEASE, seconds

COLUMNS = ["landmark", "from_frame", "to_frame"]


def main(data: Path, minutes: float, workers: int, work: Path) -> None:
    import pyarrow.parquet as pq

    from daymark.ray import scan

    video, table, output = work / "long.mp4", work / "rows.csv", work / "rows.parquet"
    loop = ["-stream_loop", "-1", "-i", str(data / "video/liquor.mp4"), "-t", str(60 * minutes), "-c", "copy"]
    subprocess.run(["ffmpeg", "-v", "error", *loop, video], check=True)
    (catalog := daymark.Catalog(work / "daymark.db")).learn_from(data / "video/models.csv")

    line = [str(RELEASE / "daymark"), "find", str(video), "--sightings", str(table), "--threads", str(workers)]
    command = seconds(lambda: subprocess.run(line, cwd=work, check=True, stdout=subprocess.DEVNULL))
    with local_ray(workers):
        on_ray = seconds(lambda: scan(catalog, video, output))
    print(f"The command took {command:.1f} s and Ray {on_ray:.1f} s: {command / on_ray:.0%} of its throughput.")

    theirs = [[row[column] for column in COLUMNS] for row in csv.DictReader(table.read_text().splitlines())]
    ours = [[str(row[column]) for column in COLUMNS] for row in pq.read_table(output).to_pylist()]
    print(f"They wrote {len(theirs)} and {len(ours)} rows. {sum(row in theirs for row in ours)} have the same frames.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=lambda path: Path(path).resolve())
    parser.add_argument("--minutes", type=float, default=10, help="the video's length")
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        main(options.data, options.minutes, options.workers, Path(folder))
