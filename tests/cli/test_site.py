"""Built sites, run in a browser. Starting Python is slow, so each test checks several things."""

import chromium
import numpy as np
import pytest
from model_fixtures import write_robot
from sites import PYODIDE, STARTUP_MS, build_offline, serve, wait_for_start

import stillmesh as sm
from stillmesh.cli.main import main
from stillmesh.cli.site.runtime import OFFICIAL_URL

SIZE = 160, 120

WITH_ASSETS = """
from pathlib import Path
import stillmesh as sm

def make_update():
    models = Path(__file__).parent / "models"
    robot, quad = sm.load(models / "robot.glb"), sm.load(models / "quad.ply")

    def update(frame, tick):
        frame.camera = sm.Camera((1, 2, 3), (0, 0.8, 0))
        frame.background = Path("sky.txt").read_text()
        frame.draw(robot.pose("Walk", 0.2))
        frame.draw(quad)
        if "x" in tick.pressed:
            raise ValueError("<img src=x> & co")

    return update
"""
QUAD = """ply
format ascii 1.0
element vertex 4
property float x
property float y
property float z
element face 1
property list uchar int vertex_indices
end_header
-1 0 1
1 0 1
1 0 -1
-1 0 -1
4 0 1 2 3
"""
TWO_LOOPS = """
import sys
import stillmesh as sm

def red(frame, tick):
    frame.background = "red"
    print("red")

def blue(frame, tick):
    frame.background = "blue"
    print("blue")
    tick.quit()

sm.run(red, frames=2)
print("between")
sm.run(blue)
"""
WITH_CONTROLS = """
import stillmesh as sm

box, seen = sm.Mesh.box(), None

def update(frame, tick):
    global seen
    seen, number = tick.clicked or seen, tick.ui.slider("id", 1, 9, step=1)
    frame.draw(box, id=number)
    tick.ui.note(f"clicked {seen.id}" if seen else f"drawn as {number}")
    if tick.ui.button("Bake"):
        sm.bake_ambient_occlusion(box)

sm.run(update)
"""
# Chromium crashes the tab when its allocation sampler happens to walk a switched stack.
COUNT_STACK_SWITCHES = """
window.stackSwitches = 0;
const promising = WebAssembly.promising;
WebAssembly.promising = (entry) => {
  const switched = promising(entry);
  return (...all) => (stackSwitches++, switched(...all));
};
"""


@pytest.fixture(scope="module")
def browser():
    with chromium.launch(chromium.MESA) as launched:
        yield launched


@pytest.fixture
def page(browser):
    with chromium.open_page(browser, SIZE) as opened:
        opened.printed = []
        opened.on("console", lambda message: opened.printed.append(message.text))
        yield opened


def write_script(folder, text):
    folder.mkdir(exist_ok=True)
    (folder / "game.py").write_text(text, "utf-8-sig", newline="\r\n")  # as Notepad may save it
    return folder / "game.py"


def test_a_site_draws_its_assets_as_python_does_and_shows_an_error(page, tmp_path, monkeypatch):
    project = tmp_path / "project"
    script = write_script(project, TWO_LOOPS + "import helper\nsm.run(helper.make_update())\n")
    (project / "helper.py").write_text(WITH_ASSETS)
    (project / "sky.txt").write_text("teal")
    (project / "models").mkdir()
    (project / "models" / "quad.ply").write_text(QUAD)
    write_robot(project / "models" / "robot.glb")
    build_offline(script, tmp_path / "site")

    monkeypatch.chdir(project)
    helper, frame = {"__file__": str(project / "helper.py")}, sm.Frame()
    exec(WITH_ASSETS, helper)
    helper["make_update"]()(frame, sm.Tick())
    with sm.Offscreen(*SIZE, samples=1 if sm.devices()[0].software else 4) as screen:
        expected = screen.render(frame).color

    requests = []
    page.on("request", lambda request: requests.append(request.url))
    with serve(tmp_path / "site") as url:
        page.goto(url)
        wait_for_start(page)
        chromium.wait_for_frame(page, 6)
    assert all(request.startswith(url) for request in requests)
    assert page.printed[-4:] == ["between", "red", "red", "blue"]
    assert (expected[..., :3] != (0, 128, 128)).any(axis=-1).mean() > 0.1
    assert np.abs(chromium.picture(page).astype(int) - expected).mean() < 1.5
    assert chromium.counters(page)["upload-bytes"] == 0

    page.keyboard.press("x")
    shown = page.get_by_role("alert").inner_text()
    assert 'helper.py", line 15, in update' in shown
    assert shown.startswith("ValueError: <img src=x> & co\n")
    assert page.locator("img").count() == 0


def test_the_default_runtime_plays_every_loop_without_switching_stacks(page, tmp_path):
    script = write_script(tmp_path / "project", TWO_LOOPS + "sys.exit()\n")
    assert main(["build", str(script), "-o", str(tmp_path / "site")]) == 0
    assert not (tmp_path / "site" / "app" / "pyodide").exists()

    def stand_in_for_the_cdn(route):
        name = route.request.url.removeprefix(OFFICIAL_URL)
        route.fulfill(path=PYODIDE / name, headers={"Access-Control-Allow-Origin": "*"})

    page.add_init_script(COUNT_STACK_SWITCHES)
    with serve(tmp_path / "site") as url:
        page.route(lambda address: not address.startswith(url), stand_in_for_the_cdn)
        page.goto(url)
        page.get_by_text("The program has ended.").wait_for(timeout=STARTUP_MS)
    assert page.printed[-4:] == ["between", "red", "red", "blue"]
    assert chromium.picture(page)[0, 0].tolist() == [0, 0, 255, 255]
    assert page.evaluate("stackSwitches") == 0


def test_controls_and_clicks_work_and_a_missing_package_has_a_cure_for_a_page(browser, tmp_path):
    build_offline(write_script(tmp_path / "project", WITH_CONTROLS), tmp_path / "site")
    with serve(tmp_path / "site") as url, chromium.open_page(browser, (700, 200)) as page:
        page.goto(url)
        wait_for_start(page)
        page.get_by_role("slider", name="id").fill("7")
        page.get_by_text("drawn as 7").wait_for()
        page.mouse.click(350, 100)
        page.get_by_text("clicked 7").wait_for()
        page.get_by_role("button", name="Bake").click()
        shown = page.get_by_role("alert").inner_text()
    assert "which a built site cannot load" in shown.splitlines()[0] and "pip" not in shown


def test_a_site_that_cannot_start_says_why(page, tmp_path):
    build_offline(write_script(tmp_path / "project", ""), tmp_path / "site")
    page.goto((tmp_path / "site" / "index.html").as_uri())
    assert "python -m http.server" in page.get_by_role("alert").inner_text()

    (tmp_path / "site" / "app" / "pyodide" / "pyodide.mjs").unlink()
    with serve(tmp_path / "site") as url:
        page.goto(url)
        assert "pyodide.mjs" in page.get_by_role("alert").inner_text()
