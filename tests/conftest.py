import pytest

import stillmesh as sm


@pytest.fixture
def screen():
    """A fresh 64 x 64 screen, which holds nothing."""
    with sm.Offscreen(64, 64) as opened:
        yield opened


@pytest.fixture
def camera():
    """Looks down -Z, with x and y from -2 to 2: on `screen`, 16 pixels to a unit."""
    return sm.Camera.orthographic((0, 0, 10), (0, 0, 0), height=4)


@pytest.fixture(params=["software", "gpu"])
def driver_profile(request, monkeypatch):
    """Runs a test under each driver profile. It applies to screens that are opened after it."""
    monkeypatch.setenv("STILLMESH_PROFILE", request.param)
    return request.param
