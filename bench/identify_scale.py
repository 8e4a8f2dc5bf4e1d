#!/usr/bin/env python3
"""Measures `daymark identify` as one catalog grows with generated landmarks. 100,000 take 11 GB of disk.

cargo build --release --bin daymark --example distractors
python3 bench/identify_scale.py DATA scale.db 1000 10000 100000

The catalog holds the buildings suite, with no positions, and the city suite, with them. A later run may go on with
larger sizes. Times are CPU time, summed over the threads.
"""

import argparse
import json
import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from suite_tables import read

RELEASE = Path(__file__).parent.parent / "target/release"


@dataclass
class Run:
    lines: list[str]
    wall_ms: float
    cpu_ms: float
    peak_mb: float


def daymark(catalog: Path, *arguments: str | Path) -> Run:
    start = time.perf_counter()
    command = [RELEASE / "daymark", "--json", "--catalog", catalog, *arguments]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    assert process.stdout
    lines = process.stdout.readlines()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command} failed")
    return Run(
        lines, 1000 * (time.perf_counter() - start), 1000 * (usage.ru_utime + usage.ru_stime), usage.ru_maxrss / 1024
    )


def measure(catalog: Path, suite: Path) -> str:
    """The cells of one suite: one photo's process, each further photo, peak memory, and accuracy."""
    queries = read(suite / "queries.csv")
    first = queries[0]
    at = [f"--at={first['lat']},{first['lon']}"] if first["lat"] else []
    one = min(
        (daymark(catalog, "identify", *at, suite / first["image"]) for _ in range(2)), key=lambda run: run.wall_ms
    )
    batch = daymark(catalog, "identify", "--from", suite / "queries.csv")
    pairs = [(json.loads(line), query["accept"].split(";")) for line, query in zip(batch.lines, queries, strict=True)]
    known = sum(bool(query["accept"]) for query in queries)
    top = sum(reply["candidates"][0]["landmark"] in accept for reply, accept in pairs if reply["candidates"]) / known
    named = [reply["landmark"] in accept for reply, accept in pairs if reply["landmark"]]
    each_ms = (batch.cpu_ms - one.cpu_ms) / (len(queries) - 1)
    accuracy = f"{top:.3f} | {sum(named) / known:.3f} | {named.count(False) / len(queries):.3f}"
    return f"{one.wall_ms:.0f} ms | {each_ms:.1f} ms | {batch.peak_mb:.0f} MB | {accuracy}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds the buildings, city and background suites")
    parser.add_argument("catalog", type=Path)
    parser.add_argument("sizes", nargs="+")
    arguments = parser.parse_args()
    suites = [arguments.data / name for name in ("buildings", "city")]
    for suite in suites:
        daymark(arguments.catalog, "learn", "--from", suite / "catalog.csv")
    print("| Landmarks | Queries | One process | Each photo | Memory | First right | Named rightly | Named wrongly |")
    print("|---" * 8 + "|")
    for size in arguments.sizes:
        subprocess.run(
            [RELEASE / "examples/distractors", arguments.catalog, arguments.data / "background", size], check=True
        )
        for suite in suites:
            print(f"| {int(size):,} | {suite.name} | {measure(arguments.catalog, suite)} |", flush=True)


if __name__ == "__main__":
    main()
