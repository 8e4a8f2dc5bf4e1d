"""The samples, clips made from them, and the command."""

import json
import re
import runpy
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np

PROJECT = Path(__file__).parents[3]
SAMPLES = PROJECT / "samples"
SIGN, VISITOR, STREETS = SAMPLES / "sign.jpg", SAMPLES / "visitor.jpg", SAMPLES / "streets"
STREET, EMPTY_STREET = STREETS / "street-1.jpg", STREETS / "street-4.jpg"
STREET_BOX = (145, 244, 130, 52)
FPS = 10


def read(path):
    return cv2.imread(str(path))


def frames(seconds, shown):
    """A street, across which the sign drifts during each `(from_s, to_s)` of `shown`."""
    street, sign = read(EMPTY_STREET)[120:360, 160:480], cv2.resize(read(SIGN), (100, 40), interpolation=cv2.INTER_AREA)
    for index in range(seconds * FPS):
        frame = street.copy()
        if any(from_s <= index / FPS < to_s for from_s, to_s in shown):
            x = round(110 + 80 * np.sin(index / 40))
            frame[100:140, x : x + 100] = sign
        yield frame


def film(path, pictures):
    raw = f"-f rawvideo -pix_fmt bgr24 -s 320x240 -r {FPS} -i - -preset ultrafast -g 20 -pix_fmt yuv420p".split()
    subprocess.run(["ffmpeg", "-v", "error", *raw, path], input=b"".join(pictures), check=True)
    return path


def command(*arguments, check=True):
    """The JSON lines of the `daymark` command."""
    line = [sys.executable, "-m", "daymark", "--json", *arguments]
    return list(map(json.loads, subprocess.run(line, stdout=subprocess.PIPE, check=check).stdout.splitlines()))


def examples(page, language="python"):
    return re.findall(rf"```{language}\n(.*?)```", (PROJECT / "docs" / page).read_text(), re.DOTALL)


def run(script):
    """Runs a script in the current folder, and gives its variables."""
    Path("example.py").write_text(script)
    return runpy.run_path("example.py")
