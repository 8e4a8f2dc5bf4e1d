import pytest
from material import SAMPLES, SIGN, film, frames

import daymark
import local_ray  # noqa: F401 - its settings must come before any import of Ray


@pytest.fixture(scope="session")
def finder():
    return daymark.learn(SIGN)


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    return film(tmp_path_factory.mktemp("clip") / "clip.mp4", frames(12, [(1, 4), (8, 11)]))


@pytest.fixture
def town(tmp_path):
    catalog = daymark.Catalog(tmp_path / "town.db")
    catalog.learn_from(SAMPLES / "buildings.csv")
    return catalog


@pytest.fixture
def beside_samples(tmp_path, monkeypatch):
    (tmp_path / "samples").symlink_to(SAMPLES)
    monkeypatch.chdir(tmp_path)
