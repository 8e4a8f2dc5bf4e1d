"""Storing landmarks, and identifying by them."""

import os
import pickle

import pytest
from material import SAMPLES, SIGN, STREET, STREET_BOX, VISITOR, command, read

import daymark

NAMES = ["harbour-terrace", "mill-row", "old-market"]


def test_it_identifies_as_the_command_does(town, tmp_path):
    answer, [line] = town.identify(VISITOR), command("identify", "--catalog", tmp_path / "town.db", VISITOR)
    assert answer and (answer.landmark, answer.score) == (line["landmark"], line["score"])
    assert answer.annotation == town[answer.landmark].annotation
    assert pickle.loads(pickle.dumps(answer)) == answer and answer._repr_jpeg_()
    nearby = town.identify(read(VISITOR), channels="bgr", at=answer.position, accuracy_m=20)
    assert (nearby.landmark, nearby.search) == (answer.landmark, "nearby")


def test_a_stranger_is_unknown_until_it_is_learned(town, tmp_path):
    assert town.identify(STREET).landmark is None
    command("learn", "--catalog", tmp_path / "town.db", "high-street", STREET)
    assert town.identify(STREET).landmark == "high-street"


def test_it_keeps_what_it_was_taught(tmp_path):
    catalog, details = daymark.Catalog(tmp_path / "new.db"), {"title": {"de_AT": "Bäckerei"}, "data": {"open": [6, 18]}}
    assert catalog.learn("bakery", STREET, box=STREET_BOX, at=(47.07, 15.43), **details).new
    assert not catalog.learn("bakery", STREET, box=STREET_BOX).new
    assert catalog.learn("bakery", SIGN).view == 2

    [bakery] = pickle.loads(pickle.dumps(catalog))
    assert (bakery.position, bakery.views[0].box) == ((47.07, 15.43), STREET_BOX)
    assert (bakery.annotation.title, bakery.annotation.data) == ({"de-at": "Bäckerei"}, {"open": [6, 18]})
    assert catalog.photo("bakery", 2) == SIGN.read_bytes()
    assert [it.landmark for it in catalog.finder("bakery").find(STREET)] == ["bakery"]


def test_it_lists_searches_and_edits(town):
    assert [it.name for it in town] == NAMES and len(town) == 3
    assert [it.name for it in town.landmarks("mill")] == ["mill-row"]
    assert [it.name for it, _ in town.near((47.0712, 15.4361), 200)] == ["mill-row", "harbour-terrace"]
    edited = town.edit("mill-row", rename="mills", link="https://example.org/mills")
    assert edited == town["mills"] and edited.annotation.title["de"] == "Mühlenzeile" and "mill-row" not in town
    with pytest.raises(daymark.ConflictError):
        town.edit("mills", rename="old-market")


def test_what_is_removed_comes_back_until_it_is_purged(town):
    town.remove("mill-row")
    assert [it.name for it in town.landmarks(removed=True)] == ["mill-row"]
    town.restore("mill-row")
    assert "mill-row" in town
    town.remove("mill-row")
    town.purge("mill-row")
    with pytest.raises(daymark.NotFoundError, match="mill-row"):
        town.restore("mill-row")


def test_an_export_moves_it_and_overwrites_nothing(town, tmp_path):
    path = tmp_path / "town.daymark"
    assert town.export(path) == 3
    with pytest.raises(FileExistsError):
        town.export(path)
    with pytest.raises(daymark.InvalidError, match="catalog itself"):
        town.export(tmp_path / "town.db", overwrite=True)
    (copy := daymark.Catalog(tmp_path / "copy.db")).import_file(path)
    assert list(copy) == list(town)


def test_a_bad_row_costs_no_other(tmp_path):
    (table := tmp_path / "table.csv").write_text(f"landmark,image\ngone,gone.jpg\nsign,{SIGN}\n")
    with pytest.raises(Exception, match="gone.jpg"):
        (catalog := daymark.Catalog(tmp_path / "new.db")).learn_from(table)
    assert "sign" in catalog


def test_a_look_alike_is_a_warning(town):
    with pytest.warns(daymark.DaymarkWarning, match="looks like 'mill-row'"):
        town.learn("mills", SAMPLES / "buildings/mill-row.jpg")


def test_mistakes_are_named(town, tmp_path):
    with pytest.raises(daymark.DaymarkError, match="absent.db"):
        daymark.Catalog(tmp_path / "absent.db", create=False)
    with pytest.raises(daymark.NotFoundError, match="castle"):
        town.finder(["castle"])
    with pytest.raises(daymark.InvalidError, match="147"):
        town.identify(VISITOR, at=(147, 15))
    with pytest.raises(TypeError, match="titel"):
        town.edit("mill-row", titel="Mills")


def test_neural_features_need_the_right_weights(town, tmp_path, monkeypatch):
    monkeypatch.delenv("DAYMARK_WEIGHTS", raising=False)
    (tmp_path / "model.safetensors").write_bytes(b"another model")
    with pytest.raises(OSError, match="dinov2-small"):
        town.learn_neural(tmp_path)
    assert town.identify(VISITOR)


@pytest.mark.skipif("DAYMARK_TEST_NEURAL" not in os.environ, reason="downloads the network's weights")
def test_neural_features_are_learned_for_every_view(town):
    before = town.identify(STREET).candidates
    assert town.learn_neural() == 3
    assert town.identify(VISITOR) and town.identify(STREET).candidates != before
