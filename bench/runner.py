"""Runs the command in a scratch folder, and times it. Needs GNU time."""

import argparse
import json
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from suite_tables import read, write

Line = dict[str, Any]


@dataclass
class Run:
    lines: list[Line]
    seconds: float
    megabytes: float


@dataclass
class Bench:
    daymark: str
    data: Path
    work: Path

    def run(self, *arguments: object, repeats: int = 1) -> Run:
        """The fastest of some runs of a command."""
        runs = []
        for _ in range(repeats):
            command, start = ["time", "--format", "%M", self.daymark, *map(str, arguments), "--json"], time.monotonic()
            done = subprocess.run(command, cwd=self.work, check=True, capture_output=True)
            seconds, lines = time.monotonic() - start, [json.loads(line) for line in done.stdout.splitlines()]
            runs.append(Run(lines, seconds, int(done.stderr.split()[-1]) / 1000))
        return min(runs, key=lambda run: run.seconds)

    def models(self, suite: str, number: int = 1) -> list[dict[str, str]]:
        """One round of the suite's models."""
        rows = [row for row in read(self.data / suite / "models.csv") if row.pop("round") == str(number)]
        return [{**row, "image": str(self.data / suite / row["image"])} for row in rows]

    def learn(self, models: list[dict[str, str]]) -> Run:
        write(self.work / "models.csv", models)
        return self.run("learn", "--from", "models.csv")

    def background(self) -> list[Path]:
        return sorted((self.data / "background/images").iterdir())


def main(description: str | None, *offered: Callable[[Bench], None]) -> None:
    """Takes the measure that the command line names."""
    measures = {measure.__name__: measure for measure in offered}
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=lambda path: Path(path).resolve())
    parser.add_argument("measure", choices=measures)
    parser.add_argument("--daymark", default="target/release/daymark", type=lambda path: str(Path(path).resolve()))
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        measures[args.measure](Bench(args.daymark, args.data, Path(work)))
