"""Learning, finding and tracking, and their results."""

import io
import json
import pickle

import cv2
import numpy as np
import pandas as pd
import pytest
from material import EMPTY_STREET, FPS, SIGN, STREET, STREET_BOX, STREETS, command, frames, read
from PIL import Image

import daymark


def test_it_finds_what_the_command_does(finder):
    lines = command("find", "--model", SIGN, STREETS)
    assert [len(line["detections"]) for line in lines] == [1, 2, 1, 0]
    for line, streamed in zip(lines, finder.track(STREETS), strict=True):
        found = finder.find(line["source"])
        assert found == streamed
        assert [it | {"track": None} for it in line["detections"]] == json.loads(json.dumps(found.to_dict()))[
            "detections"
        ]


def test_the_homography_carries_the_photo_onto_the_outline(finder):
    [detection] = finder.find(STREET)
    assert detection.box == pytest.approx(STREET_BOX, abs=3)
    corners = np.array([daymark.Box(0, 0, 300, 120).outline], float) - 0.5
    carried = cv2.perspectiveTransform(corners, np.array(detection.homography))[0] + 0.5
    assert carried == pytest.approx(np.array(detection.outline), abs=0.01)


@pytest.mark.parametrize("region", [{"box": STREET_BOX}, {"polygon": np.array(daymark.Box(*STREET_BOX).outline)}])
def test_it_learns_a_region_of_an_array(region):
    finder = daymark.learn(read(STREET), name="bakery", channels="bgr", **region)
    assert [it.landmark for it in finder.find(STREETS / "street-3.jpg")] == finder.landmarks == ["bakery"]
    assert not finder.find(EMPTY_STREET)


def test_a_video_is_tracked_as_by_the_command(finder, clip):
    tracked, lines = list(finder.track(clip)), command("find", "--model", SIGN, clip)
    assert [[(it.track, it.score) for it in found] for found in tracked] == [
        [(it["track"], it["score"]) for it in line["detections"]] for line in lines
    ]
    times = [time for it in finder.sightings(clip) for time in (it.from_s, it.to_s)]
    assert times == pytest.approx([1, 4, 8, 11], abs=0.25)
    assert [found.frame for found in finder.track(clip, fps=1)] == list(range(0, 12 * FPS, FPS))


def test_a_tracker_follows_frames_from_memory(finder):
    tracker = finder.tracker()
    found = [tracker.track(it, n / FPS, channels="bgr") for n, it in enumerate(frames(6, [(0, 2), (5, 6)]))]
    assert [[it.track for it in found[n]] for n in (5, 15, 35, 55)] == [[1], [1], [], [2]]
    assert (found[55].frame, found[55].time_s) == (55, 5.5)


def test_a_bad_source_raises_or_is_reported(finder, tmp_path):
    (broken := tmp_path / "broken.jpg").write_bytes(STREET.read_bytes()[:5000])
    with pytest.raises(daymark.BadFileError, match="broken.jpg"):
        list(finder.track([broken, STREET]))
    errors = []
    assert [it.source for it in finder.track([broken, STREET], on_error=errors.append)] == [str(STREET)]
    assert [type(error) for error in errors] == [daymark.BadFileError]


def test_video_without_ffmpeg_says_so(finder, clip, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(daymark.NoFfmpegError):
        next(finder.track(clip))


def test_results_and_finders_pickle(finder, clip):
    for result in (finder.find(STREET), finder.find(STREET.read_bytes()), next(finder.sightings(clip))):
        assert pickle.loads(pickle.dumps(result)) == result
    assert pickle.loads(pickle.dumps(finder)).find(STREET) == finder.find(STREET)


def test_results_make_a_data_frame(finder):
    table = pd.DataFrame(daymark.records(finder.track(STREETS)))
    assert list(table.landmark) == ["sign"] * 4
    assert list(table.loc[0, ["x", "y", "w", "h"]]) == pytest.approx(STREET_BOX, abs=3)


def test_a_result_draws_on_a_copy_in_the_order_asked_for(finder):
    street = read(STREET)
    found = finder.find(street, channels="bgr")
    drawn = found.draw(channels="bgr")
    rows, columns = np.nonzero((drawn != street).any(axis=2))
    assert (columns.min(), rows.max()) == pytest.approx((145, 296), abs=6)
    assert np.array_equal(street, read(STREET)) and np.array_equal(found.draw()[..., ::-1], drawn)


def test_results_show_themselves_in_a_notebook(finder, clip):
    streamed, sighting = next(finder.track(STREETS)), list(finder.sightings(clip))[1]
    shown = [finder.find(STREET), pickle.loads(pickle.dumps(streamed)), list(finder.track(clip))[20], sighting]
    sizes = [Image.open(io.BytesIO(result._repr_jpeg_())).size for result in shown]
    assert sizes == [(640, 480), (640, 480), (320, 240), (320, 240)]
    assert finder.find(sighting.draw(), channels="rgb")[0].box == pytest.approx(sighting.box, abs=4)


def test_results_do_not_hold_every_frame(finder):
    found = [finder.find(frame, channels="bgr") for frame in frames(1, [])]
    assert found[0]._repr_jpeg_() is None and found[-1]._repr_jpeg_()
    with pytest.raises(daymark.InvalidError, match="does not hold its picture"):
        found[0].draw()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"box": (1, 2, 3)}, "a box is"),
        ({"box": (900, 0, 50, 50)}, "box"),
        ({"box": (0, 0, float("nan"), 50)}, "nan"),
        ({"box": (0, 0, 50, 50), "polygon": []}, "not both"),
        ({"polygon": [(0, 0), (50, 50)]}, "polygon"),
        ({"min_score": 50}, "min_score"),
        ({"name": ""}, "name"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(daymark.DaymarkError, match=message):
        daymark.learn(SIGN, **arguments)
