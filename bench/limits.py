#!/usr/bin/env python3
"""Tries the limits of docs/limits.md at their value and just over it, with memory and CPU time capped. Linux only.
Prints the CPU time and the peak memory of each as a Markdown table, and exits with 1 if one is not where it is stated.

python3 bench/limits.py [PART OF A LIMIT'S NAME]
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import cv2
import numpy as np

from service import DAYMARK, PROJECT, Client, Server, daymark, form

CAPS = ["prlimit", "--cpu=120", f"--data={12 << 30}"]
SIGN = str(PROJECT / "samples/sign.jpg")
CATALOG = "daymark.db"

Command = list[str]


def write(name: str, content: str | bytes) -> str:
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def blank(width: int = 8, height: int = 8) -> bytes:
    return cv2.imencode(".jpg", np.full((height, width), 128, np.uint8))[1].tobytes()


def padded(name: str, start: str | bytes, length: int) -> str:
    os.truncate(write(name, start), length)
    return name


def photos(count: int, folder: str = "many/one") -> str:
    """Files that differ after their last pixel."""
    os.makedirs(folder)
    photo = blank()
    for n in range(count):
        write(f"{folder}/{n}.jpg", photo + str(n).encode())
    return "many"


def with_views(count: int, *command: str) -> Command:
    daymark(CATALOG, "learn", "--from", photos(count))
    return list(command)


def pack(route: str) -> Command:
    daymark(CATALOG, "learn", "a", write("a.jpg", blank()))
    return ["pack", write("route", route), "route.daymark"]


def film(rows: int) -> Command:
    frame = f"YUV4MPEG2 W16000 H{rows} F1:1 Cmono\nFRAME\n"
    return ["find", "--method=sift", "--model", SIGN, padded("a.y4m", frame, len(frame) + 16000 * rows)]


def track(length: int) -> Command:
    point = '<trkpt lat="47.070512" lon="15.437512"><ele>353.2</ele><time>2026-05-01T10:00:00Z</time></trkpt>\n'
    gpx = f"<gpx><trk><trkseg>{point * (length // len(point) - 1)}</trkseg></trk></gpx>".ljust(length)
    return ["find", "--method=sift", "--model", SIGN, SIGN, "--gpx", write("a.gpx", gpx)]


def results(rows: int) -> Command:
    write("queries.csv", f"search,model\ns,{SIGN}\n")
    write("results.csv", "search,image,relevant\n" + f"s,{write('a.jpg', blank())},1\n" * rows)
    return ["eval", "."]


def corners(count: int) -> str:
    return " ".join(f"{150 + 99 * np.cos(turn):.2f},{60 + 50 * np.sin(turn):.2f}" for turn in np.arange(count) / 160)


def annotated(length: int) -> Command:
    text = "x" * (length - len('{"description":{"default":""}}'))
    return ["learn", "--from", write("a.csv", f"landmark,image,description\na,{SIGN},{text}")]


# Each limit's name, its value, and the command that needs a given value.
COMMANDS: list[tuple[str, int, Callable[[int], Command]]] = [
    ("A photo's pixels", 10_000, lambda n: ["learn", "a", write("a.jpg", blank(20_000, n))]),
    ("A photo's file", 900 << 20, lambda n: ["learn", "a", padded("a.jpg", blank(), n)]),
    ("A video frame's pixels", 12_500, film),
    ("A table's rows", 5_000_000, results),
    ("Rows above a header", 20, lambda n: ["learn", "--from", write("a.csv", "x\n" * n + f"name,image\na,{SIGN}")]),
    ("A GPX file", 256 << 20, track),
    ("A route's stops", 10_000, lambda n: pack("landmark\n" + "a\n" * n)),
    ("An instruction", 5000, lambda n: pack("landmark,instruction\na," + "é" * n)),
    ("A name", 200, lambda n: ["learn", "東" * n, SIGN]),
    ("An annotation", 256 << 10, annotated),
    ("Its data's depth", 64, lambda n: ["learn", "a", SIGN, "--data", "[" * n + "]" * n]),
    ("A radius", 200_000, lambda n: ["learn", "a", SIGN, "--radius", str(n)]),
    ("A polygon", 1000, lambda n: ["learn", "a", SIGN, "--polygon", corners(n)]),
    ("A landmark's views", 10_000, lambda n: ["learn", "--from", photos(n)]),
    ("Views in `find`", 2000, lambda n: with_views(n, "find", "--method=sift", SIGN)),
    ("Views in `explain`", 10, lambda n: with_views(n, "explain")),
    ("Photos in `explain`", 50, lambda n: ["explain", "--model", SIGN, photos(n)]),
]


def ranking(count: int, photo: bytes) -> tuple[str, bytes]:
    return "POST /v1/rank", form([("model", blank()), *[("photo", photo)] * count])


# The same for requests, each of which is a method and a path, and a body.
REQUESTS: list[tuple[str, int, Callable[[int], tuple[str, bytes]]]] = [
    ("A request's body", 32 << 20, lambda n: ("POST /v1/identify", blank().ljust(n))),
    ("A request's JSON", 512 << 10, lambda n: ("PUT /v1/landmarks/a", b'{"version": 1}'.ljust(n))),
    ("A request's photo", 8000, lambda n: ("POST /v1/find", blank(8000, n))),
    ("A request's photos", 4, lambda n: ranking(n, blank(8000, 8000))),
    ("A form's parts", 256, lambda n: ranking(n - 1, blank())),
    ("A request's stops", 500, lambda n: ("POST /v1/route", b"landmark\n" + b"a\n" * n)),
    ("A page's landmarks", 200, lambda n: (f"GET /v1/landmarks?limit={n}", b"")),
    ("A search", 1000, lambda n: ("GET /v1/landmarks?search=" + "a" * n, b"")),
]


def run(command: Command) -> tuple[bool, str]:
    """Whether it succeeded, and what it cost. It must not fail in any other way than by a refusal."""
    timed = ["/usr/bin/time", "--quiet", "--format", "[%U,%S,%M]", *CAPS, DAYMARK, *command]
    ran = subprocess.run(timed, check=False, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    assert ran.returncode in (0, 1), ran.stderr
    user, system, kilobytes = json.loads(ran.stderr.splitlines()[-1])
    return ran.returncode == 0, f"{user + system:.1f} s, {kilobytes / 1024:.0f} MB"


def send(line: str, body: bytes) -> tuple[bool, str]:
    daymark(CATALOG, "learn", "a", SIGN)
    with Server(CATALOG) as server:
        subprocess.run([*CAPS, f"--pid={server.process.pid}"], check=True)
        method, path = line.split()
        status, reply = Client(server).send(method, path, body)
        assert status in (200, 413, 422), reply
        process = Path(f"/proc/{server.process.pid}")
        seconds = sum(map(int, (process / "stat").read_text().split()[13:15])) / os.sysconf("SC_CLK_TCK")
        kilobytes = int((process / "status").read_text().split("VmHWM:")[1].split()[0])
    return status == 200, f"{seconds:.1f} s, {kilobytes / 1024:.0f} MB"


def at_and_over(limit: int) -> Iterator[int]:
    """Each value is tried in a folder of its own."""
    for value in (limit, limit + 1):
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            yield value


def report(name: str, outcomes: list[tuple[bool, str]]) -> bool:
    is_right = [accepted for accepted, _ in outcomes] == [True, False]
    print(
        f"| {name} |", *(f"{cost}{'' if is_right else f', {accepted=}'} |" for accepted, cost in outcomes), flush=True
    )
    return is_right


def main() -> None:
    wanted = " ".join(sys.argv[1:])
    print("| Limit | At it | Just over it, refused |\n|---|---|---|")
    right = [report(name, [run(make(n)) for n in at_and_over(at)]) for name, at, make in COMMANDS if wanted in name]
    right += [report(name, [send(*make(n)) for n in at_and_over(at)]) for name, at, make in REQUESTS if wanted in name]
    sys.exit(not all(right))


if __name__ == "__main__":
    main()
