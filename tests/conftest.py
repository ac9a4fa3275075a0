import pytest

from worldmaps.worlds.catalog import load_world


@pytest.fixture(scope="session")
def midtown():
    return load_world("midtown")


@pytest.fixture(scope="session")
def manhattan():
    return load_world("manhattan")


@pytest.fixture(scope="session")
def othello():
    return load_world("othello")
