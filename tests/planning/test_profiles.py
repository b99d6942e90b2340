"""The two driver profiles draw the same pictures, and a user can pick either."""

import catalogue
import numpy as np
import pytest

import stillmesh as sm


@pytest.mark.parametrize("name", catalogue.SCENES)
def test_the_catalogue_is_the_same_under_both_profiles(name, monkeypatch):
    frame, images = catalogue.SCENES[name](), []
    for profile in ("software", "gpu"):
        monkeypatch.setenv("STILLMESH_PROFILE", profile)
        with sm.Offscreen(
            *catalogue.SIZE, samples=4 if name in catalogue.SMOOTHED else 1
        ) as screen:
            images.append(screen.render(frame).color.astype(int))
    assert len(np.unique(images[0])) > 2
    assert (abs(images[0] - images[1]).max(axis=2) > 1).mean() < 0.001


@pytest.mark.parametrize(
    ("driver", "index_runs"), [("llvmpipe", 2), ("GeForce", 2), ("Apple M2", 1)]
)
def test_shared_corners_are_stored_where_the_driver_reads_them_for_free(
    driver, index_runs, driver_profile, monkeypatch
):
    monkeypatch.setattr("stillmesh.hosts.gl.host.renderer_name", lambda: driver)
    frame = sm.Frame()
    frame.draw(sm.Mesh.box())
    with sm.Offscreen(8, 8) as screen:
        assert screen.render(frame).stats.geometry_bytes == 24 * 44 + 36 * 4 * index_runs


def test_an_unknown_profile_is_refused(monkeypatch):
    monkeypatch.setenv("STILLMESH_PROFILE", "fast")
    with pytest.raises(ValueError, match="STILLMESH_PROFILE is 'fast', expected one of 'gpu'"):
        sm.Offscreen(8, 8)
