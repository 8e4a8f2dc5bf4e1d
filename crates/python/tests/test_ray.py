"""Scanning on a real Ray instance, whose rows must be the command's."""

import os
import shutil

import pandas as pd
import pytest
import ray
from material import SIGN, STREET, STREETS, command, examples, film, frames, run

import daymark
from daymark.ray import scan
from local_ray import local_ray

# Seams fall every 10 seconds. These end at one, start at one, cross two, and lie between two.
SHOWN = [(2, 10), (13, 15), (20, 23), (27, 44), (49.9, 53)]


@pytest.fixture(scope="module", autouse=True)
def cluster():
    with local_ray(cpus=2):
        yield


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("archive")
    shutil.copytree(STREETS, folder / "photos")
    shutil.copy(STREET, folder / os.fsdecode(b"caf\xe9.jpg"))
    film(folder / "long.mp4", frames(60, SHOWN))
    film(folder / "short.mkv", frames(3, [(1, 2)]))
    return folder


def assert_rows_are_the_commands(output, sources, *options):
    table = output.with_suffix(".csv")
    command("find", "--model", SIGN, sources, "--sightings", table, *options, check=False)
    rows, expected = (
        it.sort_values(["source", "track"], ignore_index=True) for it in (read(output), pd.read_csv(table))
    )
    assert len(expected)
    # The command's table rounds its numbers.
    exact = ["source", "landmark", "track", "from_frame", "to_frame", "best_frame"]
    for columns, error in ((exact, 0), (["from_s", "to_s", "best_s", "best_score"], 0.001), (list("xywh"), 0.6)):
        pd.testing.assert_frame_equal(rows[columns], expected[columns], check_dtype=False, atol=error, rtol=0)


def read(output):
    return pd.read_parquet(output).query("error.isna()")


@pytest.mark.parametrize("fps", [None, 2])
def test_pieces_join_into_the_commands_rows(finder, archive, tmp_path, fps):
    scanned = scan(finder, archive, output := tmp_path / "rows.parquet", piece_s=10, fps=fps)
    assert (scanned.files, scanned.sightings, scanned.errors) == (7, 5 + len(SHOWN) + 1, 0)
    assert_rows_are_the_commands(output, archive, *(["--fps", str(fps)] if fps else []))


def test_a_bad_file_is_an_error_row(archive, tmp_path):
    (folder := tmp_path / "mixed").mkdir()
    shutil.copy(STREET, folder / "good.jpg")
    (folder / "cut.jpg").write_bytes(STREET.read_bytes()[:5000])
    (folder / "junk.mp4").write_text("no video")
    whole = (archive / "short.mkv").read_bytes()
    (folder / "cut.mkv").write_bytes(whole[: len(whole) * 4 // 5])
    (catalog := daymark.Catalog(tmp_path / "signs.db")).learn("sign", SIGN)

    scan(catalog, [folder, folder / "absent.jpg"], output := tmp_path / "rows.parquet")
    errors = pd.read_parquet(output).query("error.notna()")
    assert sorted(map(os.path.basename, errors.source)) == ["absent.jpg", "cut.jpg", "cut.mkv", "junk.mp4"]
    assert all(os.path.basename(row.source) in row.error for row in errors.itertuples())
    assert_rows_are_the_commands(output, folder)


def test_a_video_whose_clock_restarts_is_searched_whole(finder, tmp_path):
    parts = [film(tmp_path / f"{seconds}.ts", frames(seconds, [(3, 12)])) for seconds in (15, 30)]
    (joined := tmp_path / "joined.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    scan(finder, joined, output := tmp_path / "rows.parquet", piece_s=10)
    assert_rows_are_the_commands(output, joined)


def doomed(finder, folder, condition):
    """A finder whose worker is killed, by an ffmpeg that is first on its PATH, when the shell's `condition` holds."""
    script = f'''#!/bin/sh
if (cd "{folder}" && {condition}); then kill -9 $PPID; exit 1; fi
touch "{folder}/busy-$PPID"
exec "{shutil.which("ffmpeg")}" "$@"
'''
    (folder / "ffmpeg").write_text(script)
    (folder / "ffmpeg").chmod(0o755)

    class Doomed(daymark.Finder):
        def __setstate__(self, state):
            self.__dict__.update(state)
            os.environ["PATH"] = f"{folder}{os.pathsep}{os.environ['PATH']}"
            with open(folder / "loads", "a") as loads:
                print(os.getpid(), file=loads)

    return Doomed(finder._native)


def test_a_killed_worker_loses_and_doubles_nothing(finder, archive, tmp_path):
    once_at_a_second_piece = "[ -e busy-$PPID ] && mkdir killed 2>/dev/null"
    scanned = scan(doomed(finder, tmp_path, once_at_a_second_piece), archive, tmp_path / "rows.parquet", piece_s=10)
    assert (tmp_path / "killed").exists() and scanned.errors == 0
    loads = (tmp_path / "loads").read_text().split()
    assert len(loads) == len(set(loads)) <= 3, "each worker takes in the landmarks once"
    assert_rows_are_the_commands(tmp_path / "rows.parquet", archive)


def test_a_file_that_kills_every_worker_is_an_error_row(finder, archive, tmp_path):
    sources, output = [archive / "short.mkv", archive / "photos"], tmp_path / "rows.parquet"
    scan(doomed(finder, tmp_path, "true"), sources, output, workers=1)
    [error] = pd.read_parquet(output).error.dropna()
    assert "short.mkv" in error and "died" in error
    assert_rows_are_the_commands(output, archive / "photos")


def test_an_earlier_output_is_kept_unless_asked(finder, tmp_path):
    (output := tmp_path / "rows.parquet").write_text("earlier")
    with pytest.raises(FileExistsError):
        scan(finder, STREET, output)
    assert scan(finder, [], output, overwrite=True).files == 0 and read(output).empty


def test_the_cluster_is_on_loopback():
    assert [node["NodeManagerAddress"] for node in ray.nodes()] == ["127.0.0.1"]


def test_the_manuals_example_runs(beside_samples, monkeypatch):
    monkeypatch.setattr(ray, "init", lambda: None)  # It is running already.
    [script] = examples("ray.md")
    names = run(script)
    assert list(names["sightings"].landmark) == ["bakery"] * 4 and names["errors"].empty
