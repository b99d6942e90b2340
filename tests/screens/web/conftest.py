import chromium
import pytest

import stillmesh as sm


@pytest.fixture(scope="module")
def browser():
    """Closed with its module: while Playwright runs, this thread has an event loop."""
    with chromium.launch() as launched:
        yield launched


@pytest.fixture
def page(browser):
    with chromium.open_page(browser) as opened:
        yield opened


@pytest.fixture
def web():
    with sm.Browser(samples=1) as opened:
        yield opened


@pytest.fixture
def patient_goodbye(monkeypatch):
    """On a busy machine, Chromium may take longer to hear a reason than the server waits."""
    monkeypatch.setattr("stillmesh.screens.web.server._CLOSING_SECONDS", 60)
