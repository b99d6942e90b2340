import numpy as np
import pytest

import stillmesh as sm


@pytest.mark.parametrize("axis", np.eye(3))
def test_framing_shows_all_of_a_box_with_no_thickness(axis):
    ends = np.outer((0, 10), axis)
    pixels = sm.Camera.framing(ends).project(ends, (100, 100))
    assert (pixels > 0).all() and (pixels < 99).all()
    assert np.ptp(pixels, axis=0).max() > 30
