"""The manual's examples run, and the OpenCV script agrees with its ports."""

import doctest

import cv2
import numpy as np
import pytest
from material import PROJECT, examples, run

import daymark

pytestmark = pytest.mark.usefixtures("beside_samples")


def test_the_tutorial_runs(clip, tmp_path):
    (tmp_path / "clip.mp4").symlink_to(clip)
    names = run("\n".join(examples("python.md")))
    assert len(names["found"]) == 2 and names["answer"] and names["group"].best == "whole" and names["errors"]
    assert (tmp_path / "found.jpg").exists()


def test_the_opencv_script_and_its_ports_agree():
    corners, boxes = np.array([daymark.Box(0, 0, 300, 120).outline], float), []
    for script in examples("opencv.md"):
        names = run(script)
        outline = cv2.perspectiveTransform(corners, np.array(names["matrix"]))[0]
        boxes.append((*outline.min(axis=0), *np.ptp(outline, axis=0)))
    assert boxes == [pytest.approx((129, 131, 150, 130), abs=3)] * 3


def test_the_packages_own_example_runs():
    assert doctest.testmod(daymark) == (0, 3)


def test_the_rust_example_is_the_one_that_is_built():
    [shown] = examples("install.md", "rust")
    assert (PROJECT / "crates/daymark/examples/find.rs").read_text().endswith(shown)
