"""Notebook views, in a real JupyterLab."""

import contextlib
import json
import os
import re
import subprocess
import sys

import chromium
import nbformat
import psutil
import pytest
from chromium import until
from screens.web.stand_in import wait_until

import stillmesh as sm

SET_UP = """
import gc, time
import stillmesh as sm

def card(red):
    camera = sm.Camera.orthographic((0, 0, 5), (0, 0, 0), height=2)
    frame = sm.Frame(camera, lighting=sm.UNLIT)
    frame.draw(sm.Mesh.box(color=(red / 255, 0, 1)))
    return frame
"""
VIEW = "view = sm.Notebook(height=200, samples=1)\n"
# It ends only when the test has seen its frames, so they cannot have waited for the cell to end.
LOOP = """
def update(frame, tick):
    frame.background = (int(time.monotonic() * 50) % 200 / 255, 0, 1)
    red = tick.ui.slider("red", 0, 255, step=1)
    if tick.ui.button("stop"):
        frame.background = (red / 255, 0, 1)
        tick.quit()

sm.run(update, screen=view)
"""
KERNEL = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"
MIDDLE = """(canvas) => {
  const pen = new OffscreenCanvas(1, 1).getContext("2d");
  pen.drawImage(canvas, -(canvas.width >> 1), -(canvas.height >> 1));
  return [...pen.getImageData(0, 0, 1, 1).data];
}"""


class Lab:
    def __init__(self, folder, address):
        self.folder, self._address = folder, address

    @contextlib.contextmanager
    def notebook(self, browser, name, cells):
        kernel = {"kernelspec": {"name": "python3", "display_name": "Python"}}
        cells = [nbformat.v4.new_code_cell(source.strip()) for source in [SET_UP, *cells]]
        nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), self.folder / name)
        settings = self.folder / "settings/@jupyterlab/apputils-extension"
        settings.mkdir(parents=True, exist_ok=True)
        quiet = {"fetchNews": "false", "checkForUpdates": False}
        (settings / "notification.jupyterlab-settings").write_text(json.dumps(quiet))
        page = browser.new_page(viewport={"width": 1000, "height": 800})
        page.set_default_timeout(2 * chromium.PATIENCE_MS)
        page.goto(f"{self._address['url']}doc/tree/{name}?reset&token={self._address['token']}")
        page.wait_for_function(f"() => {KERNEL}?.status === 'idle'")
        yield page
        assert page.locator("[data-mime-type='application/vnd.jupyter.stderr']").count() == 0
        page.close()


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    places = ["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"]
    environment = {
        **os.environ,
        **dict.fromkeys([*places, "JUPYTERLAB_WORKSPACES_DIR"], str(folder / "own")),
        "JUPYTERLAB_SETTINGS_DIR": str(folder / "settings"),
    }
    flags = [
        "--no-browser",
        "--allow-root",
        "--expose-app-in-browser",
        "--ip=127.0.0.1",
        "--port=0",
    ]
    # It would otherwise ask the internet for news, updates and extensions.
    flags += ["--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]
    flags += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    flags += ["--ServerApp.jpserver_extensions=jupyter_lsp=False"]
    with (folder / "log").open("wb") as log:
        command = [sys.executable, "-m", "jupyterlab", *flags]
        server = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
    try:
        wait_until(lambda: b"is running at" in (folder / "log").read_bytes() or server.poll())
        assert server.poll() is None, (folder / "log").read_text()
        wait_until(lambda: list(folder.glob("own/jpserver-*-open.html")))
        yield Lab(folder, json.loads(next(folder.glob("own/jpserver-*.json")).read_text()))
    finally:
        kernels = (
            psutil.Process(server.pid).children(recursive=True) if server.poll() is None else []
        )
        for process in (server, *kernels):
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        server.wait()


def run_cell(page, index):
    page.evaluate(
        """(index) => {
          jupyterapp.shell.currentWidget.content.activeCellIndex = index;
          jupyterapp.commands.execute("notebook:run-cell");
        }""",
        index,
    )


def look_at(page, number):
    """Scroll to a view, wait until it shows a picture, and return its middle pixel.

    A second look could find it blank: while outputs arrive, it may be pushed out of sight again.
    """
    canvas, seen = page.locator(".jp-OutputArea canvas").nth(number), []

    def is_shown():
        canvas.evaluate("(canvas) => canvas.scrollIntoView({block: 'center'})")
        seen[:] = canvas.evaluate(MIDDLE)
        return seen[3] == 255

    until(page, is_shown)
    return seen


def test_twenty_views_each_show_their_picture_when_scrolled_to(browser, lab):
    views = "for red in range(20):\n    sm.Notebook(height=300, samples=1).show(card(10 * red))"
    with lab.notebook(browser, "views.ipynb", [views]) as page:
        elsewhere = []
        page.on("websocket", lambda socket: elsewhere.append(socket.url))
        run_cell(page, 0)
        run_cell(page, 1)
        for number in [*range(20), 0]:
            assert look_at(page, number) == [10 * number, 0, 255, 255]
        assert page.locator(".jp-OutputArea canvas").count() == 20
        assert all("/api/" in url for url in elsewhere)  # Jupyter's own, and no other port


def command(page, name):
    page.evaluate("(name) => void jupyterapp.commands.execute(name)", name)


def test_under_run_all_a_view_plays_and_takes_input_and_drawables_show_themselves(browser, lab):
    box = "box = sm.Mesh.box(material=sm.Material(color='lime', lit=False))\nbox"
    scene = "scene = sm.Scene()\nscene.add(box)\nscene"
    cells = [VIEW + LOOP, "card(77)", box, "sm.Model([box])", "sm.Model([box]).pose()", scene]
    with lab.notebook(browser, "loop.ipynb", cells) as page:
        command(page, "notebook:run-all-cells")
        reds = set()
        until(page, lambda: reds.add(look_at(page, 0)[0]) or len(reds) > 6)
        assert page.locator(".jp-OutputArea canvas").count() == 1
        page.get_by_role("slider", name="red").press("End")
        page.get_by_role("button", name="stop", exact=True).click()
        until(page, lambda: look_at(page, 0)[0] == 255)
        assert look_at(page, 1) == [77, 0, 255, 255]
        for number in range(2, 6):
            assert look_at(page, number) == [0, 255, 0, 255]
        page.wait_for_function(f"() => {KERNEL}.status === 'idle'")


def test_old_views_are_freed_and_a_picture_outlasts_the_kernel(browser, lab):
    count = "print('alive:', sum(type(thing) is sm.Notebook for thing in gc.get_objects()))"
    with lab.notebook(browser, "saved.ipynb", ["card(77)", count]) as page:
        run_cell(page, 0)
        for number in range(2, 5):
            run_cell(page, 1)
            page.get_by_text(f"[{number}]:").first.wait_for()
            look_at(page, 0)
        run_cell(page, 2)
        assert page.get_by_text(re.compile(r"^alive: \d")).inner_text().strip() == "alive: 1"
        poster, line = page.locator(".sm-poster img"), page.get_by_text("Run the cell")
        poster.wait_for(state="attached")
        assert not line.is_visible()
        page.evaluate("jupyterapp.shell.currentWidget.context.save()")
        page.evaluate(f"{KERNEL}.restart()")
        page.get_by_text("The kernel has stopped. Run the cell").wait_for()
        assert look_at(page, 0) == [77, 0, 255, 255]
        page.reload()
        line.wait_for()
        page.get_by_text("model not found").wait_for(state="attached")
        assert "model not found" not in page.locator(".jp-Notebook").inner_text()
        assert poster.is_visible() and poster.evaluate(MIDDLE) == pytest.approx(
            [77, 0, 255, 255], abs=4
        )


def test_an_image_shows_itself_as_a_png(screen):
    image = screen.render(sm.Frame(background="teal"))
    assert (chromium.decode(image._repr_png_()) == [0, 128, 128, 255]).all()


def test_without_the_extra_a_frame_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "anywidget", None)
    with pytest.raises(sm.Error, match=r"\[notebook\]"):
        sm.Notebook()
    assert "[notebook]" in sm.Frame()._repr_mimebundle_()["text/plain"]
