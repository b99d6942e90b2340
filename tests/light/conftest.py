import pytest

import stillmesh as sm


@pytest.fixture(scope="package")
def screen():
    """Shared, since each variant of the layered shader takes a moment to compile."""
    with sm.Offscreen(64, 64) as opened:
        yield opened
