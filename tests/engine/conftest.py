import pytest
from harness.simulation import World


@pytest.fixture
def world(tmp_path, monkeypatch):
    world = World(tmp_path, monkeypatch)
    yield world
    world.engine.close()


@pytest.fixture
def chat(world):
    return world.chat()
