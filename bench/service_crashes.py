#!/usr/bin/env python3
"""Checks that crashes lose no acknowledged landmark and leave none half-written. Exits with 1 if one does.

python3 bench/service_crashes.py kills [--count 100] [--catalog EMPTY_POSTGRES_URL]
python3 bench/service_crashes.py replicas --catalog EMPTY_POSTGRES_URL --restart 'COMMAND THAT RESTARTS IT'
"""

import argparse
import random
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http import HTTPStatus
from itertools import count
from pathlib import Path
from threading import Event

from service import PROJECT, Client, Server, daymark

PHOTO = (PROJECT / "samples/sign.jpg").read_bytes()
BUILDING = (PROJECT / "samples/buildings/harbour-terrace.jpg").read_bytes()
VISITOR = (PROJECT / "samples/visitor.jpg").read_bytes()
PATIENCE_S = 30

numbers = count()


@contextmanager
def writing(servers: list[Server], acknowledged: set[str]) -> Iterator[None]:
    """Keeps adding landmarks through each server, each with a photo of its own and its name as its title."""
    stop = Event()

    def write(server: Server) -> None:
        client = Client(server)
        while not stop.is_set():
            name = f"sign-{next(numbers)}"
            status, _ = client.send("POST", f"/v1/landmarks/{name}?title={name}", PHOTO + name.encode())
            if status == HTTPStatus.CREATED:
                acknowledged.add(name)
            else:
                time.sleep(0.01)

    with ThreadPoolExecutor(len(servers)) as pool:
        writers = pool.map(write, servers)
        try:
            yield
        finally:
            stop.set()
    list(writers)


def audit(catalog: str, acknowledged: set[str], folder: str) -> None:
    stored = {landmark["name"]: landmark for landmark in daymark(catalog, "list", "--search", "sign-")}
    halves = [
        name for name, it in stored.items() if it["annotation"] != {"title": {"default": name}} or len(it["views"]) != 1
    ]
    daymark(catalog, "export", Path(folder, "all.daymark"))  # It checks every photo against its digest.
    with Server(catalog) as server:
        indexed = Client(server).json("POST", "/v1/identify", PHOTO)["candidates"]
    lost = acknowledged - stored.keys()
    print(f"{len(acknowledged)} acknowledged, {len(stored)} stored, {len(lost)} lost, {len(halves)} half-written")
    if lost or halves or not acknowledged or not indexed:
        sys.exit(1)


def kills(catalog: str, times: int, acknowledged: set[str]) -> None:
    rng = random.Random(1)
    for _ in range(times):
        with Server(catalog) as server, writing([server, server], acknowledged):
            wait_for_more(acknowledged, 1)
            time.sleep(rng.uniform(0, 0.08))
            server.process.kill()
    print(f"{times} kills during writes")


def replicas(catalog: str, restart: list[str], acknowledged: set[str]) -> None:
    with Server(catalog) as first, Server(catalog) as second:
        print(f"a change reaches the other replica in {1000 * spreading(first, second):.0f} ms")
        with writing([first, second], acknowledged):
            wait_for_more(acknowledged, 10)
            subprocess.run(restart, check=True, stdout=subprocess.DEVNULL)
            ready = seconds_until(lambda: all(Client(server).json("GET", "/readyz") for server in (first, second)))
            wait_for_more(acknowledged, 10)
        print(f"both replicas are ready {1000 * ready:.0f} ms after PostgreSQL's restart")
        print(f"a change then reaches the other replica in {1000 * spreading(second, first):.0f} ms")


def spreading(writer: Server, reader: Server) -> float:
    """The longest that an addition or a removal takes to change the other replica's answer, that answer included."""
    writes, reads = Client(writer), Client(reader)

    def answer() -> object:
        return (reads.json("POST", "/v1/identify", VISITOR) or {"landmark": "failed"})["landmark"]

    assert answer() is None
    assert writes.send("POST", "/v1/landmarks/terrace", BUILDING)[0] == HTTPStatus.CREATED
    added = seconds_until(lambda: answer() == "terrace")
    assert writes.send("DELETE", "/v1/landmarks/terrace")[0] == HTTPStatus.NO_CONTENT
    return max(added, seconds_until(lambda: answer() is None))


def wait_for_more(acknowledged: set[str], more: int) -> None:
    wanted = len(acknowledged) + more
    seconds_until(lambda: len(acknowledged) >= wanted)


def seconds_until(condition: Callable[[], bool]) -> float:
    start = time.perf_counter()
    while not condition():
        if time.perf_counter() - start > PATIENCE_S:
            raise TimeoutError(f"nothing happened for {PATIENCE_S} s")
        time.sleep(0.005)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("check", choices=["kills", "replicas"])
    parser.add_argument("--restart", type=shlex.split)
    parser.add_argument("--catalog")
    parser.add_argument("--count", type=int, default=100)
    arguments = parser.parse_args()
    acknowledged: set[str] = set()
    with tempfile.TemporaryDirectory() as folder:
        catalog = arguments.catalog or f"{folder}/catalog.db"
        if arguments.check == "kills":
            kills(catalog, arguments.count, acknowledged)
        else:
            replicas(catalog, arguments.restart, acknowledged)
        audit(catalog, acknowledged, folder)


if __name__ == "__main__":
    main()
