"""Building sites, and serving them as any static host would."""

import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from stillmesh.cli.main import main

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "examples"
PYODIDE = ROOT / ".cache" / "pyodide"
STARTUP_MS = 180_000  # Python and NumPy are compiled in the page, which is slow on a busy machine


def build_offline(script, site):
    assert PYODIDE.is_dir(), "Run scripts/fetch_pyodide.sh first."
    assert main(["build", str(script), "-o", str(site), "--pyodide", str(PYODIDE)]) == 0


class _Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def serve(site):
    """Give the site's address. It is below the server's root, as on many hosts."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Quiet, directory=site.parent)) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/{site.name}/"
        finally:
            server.shutdown()


def wait_for_start(page):
    page.wait_for_selector("canvas[data-frame], [role=alert]", timeout=STARTUP_MS)
    alerts = page.get_by_role("alert").all_inner_texts()
    assert alerts == [], alerts
