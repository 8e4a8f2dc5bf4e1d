"""Scanning an archive of photos and video on Ray. It needs the extra: `pip install "daymark-vision[ray]"`.

The driver cuts the archive into jobs: a piece of a video, or a batch of photos. Ray Data runs them on a pool of workers
and repeats those of a worker that dies. The driver takes each job's answer once, joins each video's pieces, and writes.
"""

from __future__ import annotations

import json
import math
import os
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, TypeAlias

try:
    import pyarrow as pa
    import pyarrow.parquet as pq
    import ray
    import ray.data
except ImportError as missing:
    raise ImportError('daymark.ray needs Ray Data: pip install "daymark-vision[ray]"') from missing

from . import _native
from ._catalog import Catalog, check_free
from ._errors import DaymarkError, InvalidError, within
from ._finder import Finder, check_fps, set_threads
from ._pictures import Path, to_paths
from ._records import records
from ._results import Sighting

__all__ = ["SCHEMA", "Scanned", "scan"]

Row: TypeAlias = dict[str, Any]
Span: TypeAlias = tuple[float, float | None]

SCHEMA = pa.schema(
    [("source", pa.string()), ("landmark", pa.string()), ("track", pa.int64())]
    + [("from_s", pa.float64()), ("to_s", pa.float64()), ("from_frame", pa.int64()), ("to_frame", pa.int64())]
    + [("best_score", pa.float64()), ("best_frame", pa.int64()), ("best_s", pa.float64())]
    + [(name, pa.float64()) for name in ("x", "y", "w", "h", "lat", "lon")]
    + [("error", pa.string())]
)

# Ray's cost for a job shows in small batches of photos, so they shrink only towards the end, to share it out evenly.
SMALLEST_BATCH, LARGEST_BATCH = 32, 512
ROWS_PER_GROUP = 65_536

# Each piece runs on into the next for a while, which short ones cannot afford. A worker that dies loses a whole piece.
SHORTEST_PIECE_S, LONGEST_PIECE_S = 60.0, 600.0

# A file that this many more workers die on, after the first, is what kills them. It gets an error row.
MAX_DEATHS = 2

WHOLE: Span = (0.0, None)


@dataclass(frozen=True)
class Scanned:
    """How many files a scan met, and how many rows of each kind it wrote."""

    files: int
    sightings: int
    errors: int


def scan(
    landmarks: Finder | Catalog,
    sources: Path | Iterable[Path],
    output: Path,
    *,
    workers: int | None = None,
    fps: float | None = None,
    piece_s: float | None = None,
    overwrite: bool = False,
) -> Scanned:
    """Searches files and folders for `landmarks`, and writes a row for each sighting to the Parquet file `output`.

    Every node must see `sources` at the same paths. A file that cannot be read, or not to its end, gets a row with an
    `error`. Each of `workers` takes one CPU, and by default there is one for each that the cluster has. Videos are cut
    into pieces of about `piece_s` seconds, or else so that the workers have equal shares. `output` appears only once
    it is complete.
    """
    check_fps(fps)
    if piece_s is not None:
        within("piece_s", piece_s, 5, float("inf"))
    check_free(output, overwrite)
    if not ray.is_initialized():
        raise InvalidError("call ray.init() first, to choose the cluster")
    cpus = int(ray.cluster_resources().get("CPU", 0))
    workers = max(cpus, 1) if workers is None else workers
    within("workers", workers, 1, float("inf"))
    pool = _Pool(landmarks.finder() if isinstance(landmarks, Catalog) else landmarks, fps, workers)
    with tempfile.TemporaryDirectory(prefix=".daymark-", dir=os.path.dirname(os.path.abspath(output))) as folder:
        files = _plan(sources, piece_s, workers)
        sightings, errors = _write(_rows(files, pool), partial := os.path.join(folder, "rows"))
        os.replace(partial, output)
    return Scanned(len(files), sightings, errors)


@dataclass
class _File:
    name: str
    path: str
    is_video: bool
    error: str | None
    duration_s: float = 0.0
    spans: list[Span] = field(default_factory=list)
    pieces: dict[float, str] = field(default_factory=dict)


def _plan(sources: Path | Iterable[Path], piece_s: float | None, workers: int) -> list[_File]:
    def measure(video: _File) -> None:
        try:
            video.duration_s = _native.video_duration(video.path)
        except (OSError, DaymarkError) as error:
            video.error = str(error)

    files = [_File(*entry) for path in to_paths(sources) for entry in _native.list_sources(path)]
    videos = [file for file in files if file.is_video]
    with ThreadPoolExecutor() as threads:
        list(threads.map(measure, videos))
    share_s = max(sum(video.duration_s for video in videos) / workers, SHORTEST_PIECE_S)
    for video in videos:
        video.spans = _native.split_video(video.duration_s, piece_s or share_s / math.ceil(share_s / LONGEST_PIECE_S))
    return files


def _rows(files: list[_File], pool: _Pool) -> Iterator[Row]:
    yield from ({"source": file.name, "error": file.error} for file in files if file.error)
    waiting = [number for number, file in enumerate(files) if not file.error]
    while waiting:
        answers, waiting = pool.run(_jobs(files, waiting, pool.workers)), []
        for answer in answers:
            file = files[answer["file"]]
            if "piece" not in answer:
                yield from () if file.error else _file_rows(file, answer["rows"], answer["error"])
                file.error = answer["error"]
                continue
            file.pieces[answer["from_s"]] = answer["piece"]
            if len(file.pieces) == len(file.spans):
                joined, error = _native.join_pieces([file.pieces.pop(span[0]) for span in file.spans])
                if (sightings := json.loads(joined)) is None:
                    # Its pieces do not meet, as when its clock jumps. In one piece it has no seams.
                    file.spans = [WHOLE]
                    waiting.append(answer["file"])
                else:
                    yield from _file_rows(file, records(map(Sighting._read, sightings)), error)


def _file_rows(file: _File, rows: list[Row], error: str | None) -> Iterator[Row]:
    return (row | {"source": file.name} for row in (rows + [{"error": error}] if error else rows))


def _jobs(files: list[_File], numbers: list[int], workers: int) -> list[list[Row]]:
    """The longest pieces come first, so that short jobs fill the gaps at the end."""
    tasks = [({"file": number, "path": os.path.abspath(files[number].path)}, files[number]) for number in numbers]
    videos = sorted(tasks, key=lambda it: -it[1].duration_s / max(len(it[1].spans), 1))
    jobs = [[task | {"span": span}] for task, file in videos for span in file.spans]
    photos, start = [task for task, file in tasks if not file.is_video], 0
    while start < len(photos):
        size = min(max((len(photos) - start) // (workers + 1), SMALLEST_BATCH), LARGEST_BATCH)
        jobs.append(photos[start : start + size])
        start += size
    return jobs


def _write(rows: Iterator[Row], path: str) -> tuple[int, int]:
    count = errors = 0
    with pq.ParquetWriter(path, SCHEMA) as writer:
        while group := list(islice(rows, ROWS_PER_GROUP)):
            writer.write_table(pa.Table.from_pylist(group, SCHEMA))
            count, errors = count + len(group), errors + sum("error" in row for row in group)
    return count - errors, errors


@dataclass
class _Pool:
    finder: Finder
    fps: float | None
    workers: int

    def run(self, jobs: list[list[Row]]) -> Iterator[Row]:
        """The answer to each task of each job, in any order."""
        dataset = ray.data.from_items([{"job": json.dumps(job)} for job in jobs], override_num_blocks=len(jobs))
        tally = _start_tally()
        answers = dataset.map(
            _Worker,
            fn_constructor_args=(_Setup(ray.put(self.finder), self.fps, tally),),
            compute=ray.data.ActorPoolStrategy(size=min(self.workers, len(jobs)), max_tasks_in_flight_per_actor=1),
            num_cpus=1,
        )
        try:
            for row in answers.iter_rows():
                yield from json.loads(row["answers"])
        finally:
            ray.kill(tally)


def _start_tally() -> Any:
    """An actor that counts the attempts at each job, since a worker that dies can tell nobody."""

    # Being local, the class is sent by value, and its process need not import Ray Data.
    class Tally:
        def __init__(self) -> None:
            self.counts: Counter[object] = Counter()

        def add(self, key: object, step: int) -> int:
            self.counts[key] += step
            return self.counts[key]

    return ray.remote(num_cpus=0, max_restarts=-1, max_task_retries=-1)(Tally).remote()


@dataclass
class _Setup:
    stored_finder: Any
    fps: float | None
    tally: Any


class _Worker:
    """One process, which takes in the landmarks once."""

    def __init__(self, setup: _Setup) -> None:
        set_threads(1)
        self.finder, self.fps, self.tally = ray.get(setup.stored_finder), setup.fps, setup.tally

    def __call__(self, row: Row) -> Row:
        tasks = json.loads(row["job"])
        search = self.search if self.count("job", tasks[0], 1) == 1 else self.search_again
        return {"answers": json.dumps([{"file": task["file"]} | search(task) for task in tasks])}

    def count(self, what: str, task: Row, step: int) -> int:
        return int(ray.get(self.tally.add.remote((what, task["file"], str(task.get("span"))), step)))

    def search_again(self, task: Row) -> Row:
        """A worker has died on this task's job, so note whether the task itself ever comes back."""
        if self.count("unfinished", task, 1) > MAX_DEATHS:
            return {"rows": [], "error": f"{task['path']}: each worker that tried it died; they may lack memory"}
        answer = self.search(task)
        self.count("unfinished", task, -1)
        return answer

    def search(self, task: Row) -> Row:
        if "span" in task:
            from_s, to_s = task["span"]
            return {"from_s": from_s, "piece": self.finder._native.search_piece(task["path"], (from_s, to_s), self.fps)}
        errors: list[Exception] = []
        rows = records(self.finder.sightings(task["path"], on_error=errors.append))
        return {"rows": rows, "error": str(errors[0]) if errors else None}
