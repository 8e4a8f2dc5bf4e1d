"""A video's pieces join into what an unbroken search sees, also where that depends on all that went before."""

import json

import cv2
import pytest
from material import FPS, film, frames

import daymark
from daymark import _native


def in_pieces(finder, video, piece_s):
    spans = _native.split_video(_native.video_duration(video), piece_s)
    assert len(spans) > 3
    joined, fault = _native.join_pieces([finder._native.search_piece(video, span, None) for span in spans])
    assert fault is None
    return list(map(daymark.Sighting._read, json.loads(joined)))


def test_a_sign_that_is_blurred_or_hidden_at_seams(finder, tmp_path):
    def spoilt(index, frame):
        return cv2.GaussianBlur(frame, (0, 0), 0.5 + index % (3 * FPS) / 7) if index > FPS else frame

    shown = [(0, 4.6), (5.4, 9.9), (10.6, 18), (19.9, 24.2), (26, 30)]
    video = film(tmp_path / "blurred.mp4", (spoilt(*it) for it in enumerate(frames(32, shown))))
    whole = list(finder.sightings(video))
    assert whole and in_pieces(finder, video, 5) == whole


def test_a_sign_that_never_leaves_is_one_sighting(finder, tmp_path):
    video = film(tmp_path / "still.mp4", frames(80, [(0, 80)]))
    [joined], [whole] = in_pieces(finder, video, 20), finder.sightings(video)
    assert (joined.track, joined.from_frame, joined.to_frame) == (whole.track, 0, 80 * FPS - 1)
    assert joined.best_score == pytest.approx(whole.best_score, abs=0.001)
