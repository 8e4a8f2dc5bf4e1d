#!/usr/bin/env python3
"""Scans one long video, or many photos, with the command and on Ray, and compares their times and rows.

    python3 bench/python_ray.py DATA --minutes 10
    python3 bench/python_ray.py DATA --photos 5000

It needs ffmpeg, the module with its `ray` extra, and `cargo build --release`. DATA holds the suites video and buildings.
"""

import argparse
import shutil
import subprocess
import tempfile
from itertools import cycle, islice
from pathlib import Path

import daymark
from local_ray import local_ray
from python import RELEASE, seconds
from suite_tables import read

COLUMNS = ["source", "landmark", "track", "from_frame", "to_frame", "best_frame"]


def main(data: Path, minutes: float, photos: int, workers: int, work: Path) -> None:
    import pyarrow.parquet as pq

    from daymark.ray import scan

    source, table, output = work / "archive", work / "rows.csv", work / "rows.parquet"
    source.mkdir()
    for number, photo in enumerate(islice(cycle(sorted((data / "buildings/images").iterdir())), photos)):
        shutil.copy(photo, source / f"{number}.jpg")
    if not photos:
        loop = ["-stream_loop", "-1", "-i", str(data / "video/liquor.mp4"), "-t", str(60 * minutes), "-c", "copy"]
        subprocess.run(["ffmpeg", "-v", "error", *loop, source / "long.mp4"], check=True)
    (catalog := daymark.Catalog(work / "daymark.db")).learn_from(data / "video/models.csv")

    line = [str(RELEASE / "daymark"), "find", str(source), "--sightings", str(table), "--threads", str(workers)]
    command = seconds(lambda: subprocess.run(line, cwd=work, check=True, stdout=subprocess.DEVNULL))
    with local_ray(workers):
        on_ray = seconds(lambda: scan(catalog, source, output))
    print(f"The command took {command:.1f} s and Ray {on_ray:.1f} s: {command / on_ray:.0%} of its throughput.")

    theirs = [[row[column] for column in COLUMNS] for row in read(table)]
    ours = [[str(row[column]) for column in COLUMNS] for row in pq.read_table(output).to_pylist()]
    print(f"They wrote {len(theirs)} and {len(ours)} rows. {sum(row in theirs for row in ours)} have the same frames.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=lambda path: Path(path).resolve())
    parser.add_argument("--minutes", type=float, default=10, help="the video's length")
    parser.add_argument("--photos", type=int, default=0, help="scan so many photos instead")
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        main(options.data, options.minutes, options.photos, options.workers, Path(folder))
