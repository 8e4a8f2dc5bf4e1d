#!/usr/bin/env python3
"""Measures `daymark serve` under load, with the client on the same machine.

python3 bench/service_load.py SUITE throughput latency overload memory

SUITE is a folder with catalog.csv, as for `learn --from`, and queries.csv, as for `identify --from`.
"""

import argparse
import random
import statistics
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from http import HTTPStatus
from os import cpu_count
from pathlib import Path
from queue import LifoQueue

import cv2
import numpy as np

from service import Client, Server, daymark
from suite_tables import read

CONNECTIONS = 2 * (cpu_count() or 1)  # enough to keep every core busy
MOST_CONNECTIONS = 256
ROUNDS = 3

Reply = tuple[int, float]  # status, and milliseconds


@dataclass
class Load:
    server: Server
    photos: list[bytes]

    def send(self, moments: list[float], connections: int) -> tuple[list[Reply], float]:
        """Sends a photo at each moment, and gives the replies and the seconds that all took.

        A reply is timed from its moment, so a request that had to wait for a connection counts as slow.
        """
        clients: LifoQueue[Client] = LifoQueue()
        for _ in range(connections):
            clients.put(Client(self.server))
        start = time.perf_counter()

        def ask(number: int) -> Reply:
            client = clients.get()
            status, _ = client.send("POST", "/v1/identify", self.photos[number % len(self.photos)])
            clients.put(client)
            return status, 1000 * (time.perf_counter() - start - moments[number])

        with ThreadPoolExecutor(connections) as pool:
            asked = []
            for number, moment in enumerate(moments):
                if (early := start + moment - time.perf_counter()) > 0:
                    time.sleep(early)
                asked.append(pool.submit(ask, number))
        return [reply.result() for reply in asked], time.perf_counter() - start

    def capacity(self, requests: int = 0) -> float:
        """Answers a second, when there is always a request waiting."""
        replies, seconds = self.send([0.0] * (requests or len(self.photos)), CONNECTIONS)
        assert all(status == HTTPStatus.OK for status, _ in replies)
        return len(replies) / seconds


def percentiles(replies: list[Reply], status: int) -> str:
    times = [ms for code, ms in replies if code == status]
    if len(times) < 2:
        return "too few"
    median, p99 = statistics.median(times), statistics.quantiles(times, n=100, method="inclusive")[98]
    return f"median {median:.1f} ms, p99 {p99:.1f} ms ({p99 / median:.1f}x)"


def throughput(load: Load, catalog: str, queries: Path) -> None:
    for _ in range(ROUNDS):
        start = time.perf_counter()
        batch = len(daymark(catalog, "identify", "--from", queries)) / (time.perf_counter() - start)
        http = load.capacity()
        print(f"throughput: HTTP {http:.0f}/s, command line {batch:.0f}/s ({http / batch:.0%})")


def latency(load: Load) -> None:
    rate, seconds = load.capacity() / 2, 10
    count, rng = int(rate * seconds), random.Random(1)
    arrivals = {
        "even": [n / rate for n in range(count)],
        "random": sorted(rng.uniform(0, seconds) for _ in range(count)),
    }
    for name, moments in arrivals.items():
        replies, _ = load.send(moments, MOST_CONNECTIONS)
        print(f"latency at {rate:.0f}/s, {name} arrivals: {percentiles(replies, HTTPStatus.OK)}")


def overload(load: Load) -> None:
    before, seconds = load.capacity(), 5
    with ThreadPoolExecutor() as pool:
        flood = pool.submit(load.send, [n / (10 * before) for n in range(int(10 * before * seconds))], MOST_CONNECTIONS)
        checks: list[Reply] = []
        while not flood.done():
            start = time.perf_counter()
            checks.append((Client(load.server).send("GET", "/healthz")[0], 1000 * (time.perf_counter() - start)))
            time.sleep(0.05)
    replies, took = flood.result()
    print(f"overload at {len(replies) / took:.0f}/s: statuses {dict(Counter(status for status, _ in replies))}")
    print(f"  answered: {percentiles(replies, HTTPStatus.OK)}")
    print(f"  refused: {percentiles(replies, HTTPStatus.SERVICE_UNAVAILABLE)}")
    print(f"  health: {dict(Counter(status for status, _ in checks))}, {percentiles(checks, HTTPStatus.OK)}")
    print(f"  {before:.0f}/s before, {load.capacity():.0f}/s after, {load.server.resident_mb():.0f} MB")


def shrunk(photo: bytes) -> bytes:
    image = cv2.imdecode(np.frombuffer(photo, np.uint8), cv2.IMREAD_REDUCED_COLOR_8)
    assert image is not None
    return cv2.imencode(".jpg", image)[1].tobytes()


def memory(load: Load) -> None:
    """Nine photos in ten are sent as thumbnails, to save time."""
    load, step = Load(load.server, [shrunk(photo) if n % 10 else photo for n, photo in enumerate(load.photos)]), 2000
    for done in range(1, 11):
        load.capacity(step)
        print(f"memory after {done * step} requests: {load.server.resident_mb():.0f} MB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suite", type=Path)
    parser.add_argument("measures", nargs="+", choices=["throughput", "latency", "overload", "memory"])
    arguments = parser.parse_args()
    queries = arguments.suite / "queries.csv"
    photos = [(arguments.suite / row["image"]).read_bytes() for row in read(queries)]
    with tempfile.TemporaryDirectory() as folder:
        catalog = f"{folder}/catalog.db"
        daymark(catalog, "learn", "--from", arguments.suite / "catalog.csv")
        with Server(catalog) as server:
            load = Load(server, photos)
            measures = {"latency": latency, "overload": overload, "memory": memory}
            for name in arguments.measures:
                measures.get(name, partial(throughput, catalog=catalog, queries=queries))(load)


if __name__ == "__main__":
    main()
