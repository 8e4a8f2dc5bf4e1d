"""Ranking and de-duplicating."""

import pickle
import subprocess
import sys

import cv2
import pytest
from material import EMPTY_STREET, SIGN, STREET, STREETS, command, read

import daymark


def test_it_ranks_as_the_command_does():
    ranked, lines = daymark.rank(SIGN, STREETS), command("rank", SIGN, STREETS)
    assert [(it.source, it.score, it.shows) for it in ranked] == [
        (it["source"], it["score"], it["shows"]) for it in lines
    ]
    assert [it.shows for it in ranked] == [True, True, True, False]
    assert ranked[-1].source == str(EMPTY_STREET) and ranked[0]._repr_jpeg_()


def test_pictures_in_memory_are_named_by_key_or_index():
    photos = {"empty": read(EMPTY_STREET), "bakery": read(STREET)}
    assert [it.source for it in daymark.rank(SIGN, photos, channels="bgr")] == ["bakery", "empty"]
    assert [it.source for it in daymark.rank(SIGN, photos.values(), channels="bgr")] == ["1", "0"]


def test_copies_are_grouped_under_the_best():
    photos = [cv2.resize(read(STREET), (400, 300)), STREET, EMPTY_STREET]
    [group] = daymark.dedup(photos, channels="bgr")
    assert [row["source"] for row in daymark.records(group)] == [str(STREET), "0"]
    assert pickle.loads(pickle.dumps(group)) == group
    assert len(daymark.rank(SIGN, photos, channels="bgr", diverse=True)) == 2


def test_a_bad_photo_raises_or_is_left_out():
    with pytest.raises(FileNotFoundError):
        daymark.dedup([STREET, "missing.jpg"])
    errors = []
    assert len(daymark.rank(SIGN, [STREET, "missing.jpg", b"junk"], on_error=errors.append)) == 1
    assert {type(error) for error in errors} == {FileNotFoundError, daymark.BadFileError}


def test_neural_ranking_names_the_folder_that_lacks_its_weights(monkeypatch, tmp_path):
    monkeypatch.setenv("DAYMARK_WEIGHTS", str(tmp_path))
    # A process keeps the network once it has read it, so this needs a new one.
    script = "import sys, daymark; daymark.rank(sys.argv[1], sys.argv[2], neural=True)"
    done = subprocess.run([sys.executable, "-c", script, SIGN, STREETS], capture_output=True, text=True, check=False)
    assert f"OSError: {tmp_path}" in done.stderr
