"""The catalogue through WebGL2, in Firefox and in WebKit, the engine of Safari."""

import base64
import io
import json
import re
import socket
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import catalogue
import numpy as np
from PIL import Image
from websockets.sync.client import connect
from xvfb import wait_for, xvfb

import stillmesh as sm
from platforms.comparing import compare, samples_of
from platforms.outcome import Outcome

PATIENCE = 60  # seconds
FIREFOX_PREFERENCES = {
    "webgl.force-enabled": True,  # it distrusts software drivers
    # The pages are on 127.0.0.1, and Firefox has no business anywhere else.
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.trr.mode": 5,
    "dom.push.connection.enabled": False,
}
# Neither browser makes a window as small as the catalogue's pictures.
FIX_SIZE = "document.body.style.cssText += ';width: {}px; height: {}px'"
STATE = """(canvas => ({
  alert: document.querySelector("[role=alert]")?.innerText,
  frame: Number(canvas?.dataset.frame), size: [canvas?.width, canvas?.height],
}))(document.querySelector("canvas"))"""
PICTURE = """(canvas => [canvas.getContext("webgl2").getError(), canvas.toDataURL()])(
  document.querySelector("canvas"))"""


class Tab:
    """Draws scenes in a browser, given functions to go to an address and to run JavaScript."""

    def __init__(self, navigate: Callable[[str], Any], run: Callable[[str], str]) -> None:
        self._navigate, self._run = navigate, run
        self._screen: sm.Browser | None = None
        self._samples = self._shown = 0

    def picture(self, scene: str) -> np.ndarray:
        """The canvas's (H, W, 4) pixels once it shows the scene."""
        if self._screen is None or self._samples != samples_of(scene):
            self._open(samples_of(scene))
        self._screen.show(catalogue.SCENES[scene]())
        self._shown += 1
        self._wait(lambda state: state["frame"] == self._shown)
        error, url = self._evaluate(PICTURE)
        assert not error, f"WebGL error {error:#x}"
        png = base64.b64decode(url.partition(",")[2])
        return np.array(Image.open(io.BytesIO(png)).convert("RGBA"))

    def close(self) -> None:
        """Stop the server of the page."""
        screen, self._screen = self._screen, None
        if screen:
            screen.close()

    def _open(self, samples: int) -> None:
        self.close()
        self._screen, self._samples, self._shown = sm.Browser(samples=samples), samples, 1
        self._screen.show(sm.Frame())
        self._navigate(self._screen.url)
        self._wait(lambda state: state["frame"] == 1)
        self._evaluate(FIX_SIZE.format(*catalogue.SIZE))
        self._wait(lambda state: tuple(state["size"]) == catalogue.SIZE)

    def _wait(self, condition: Callable[[dict], bool]) -> None:
        def is_settled() -> dict | None:
            state = self._evaluate(STATE)
            return state if state.get("alert") or condition(state) else None

        try:
            alert = wait_for(is_settled, "the page", PATIENCE).get("alert")
        except AssertionError as error:
            raise TimeoutError(f"The page stayed at {self._evaluate(STATE)}.") from error
        if alert:
            self.close()  # so that the next scene gets a page that works
            raise AssertionError(alert)

    def _evaluate(self, expression: str) -> Any:
        return json.loads(self._run(f"JSON.stringify(({expression}) ?? null)"))


@contextmanager
def started(command: list, folder: Path) -> Iterator[Path]:
    """Run a program with a display and a home of its own. Gives the file that holds its output."""
    log = folder / "browser.log"
    with xvfb() as display, tempfile.TemporaryDirectory() as home, log.open("w") as output:
        environment = {**display.env, "HOME": home}
        with subprocess.Popen(command, env=environment, stdout=output, stderr=output) as process:
            try:
                yield log
            finally:
                process.terminate()


def check(name: str, tab: Tab, folder: Path) -> Outcome:
    """Compare the whole catalogue in one tab."""
    with closing(tab):
        return Outcome(name, []).then(compare(tab.picture, folder))


def firefox(folder: Path) -> Outcome:
    """Firefox, which speaks WebDriver BiDi over a WebSocket."""
    with ExitStack() as stack:
        profile = stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        lines = (f"user_pref({json.dumps(pair)[1:-1]});\n" for pair in FIREFOX_PREFERENCES.items())
        Path(profile, "user.js").write_text("".join(lines))
        command = ["firefox-esr", "--no-remote", "--profile", profile]
        log = stack.enter_context(started([*command, "--remote-debugging-port", "0"], folder))
        address = wait_for(lambda: re.search(r"(ws://\S+)\n", log.read_text()), "Firefox")[1]
        wire = stack.enter_context(connect(f"{address}/session", max_size=None, proxy=None))

        def ask(method: str, **params: Any) -> Any:
            wire.send(json.dumps({"id": 1, "method": method, "params": params}))
            answer = json.loads(wire.recv(PATIENCE))
            if "error" in answer or "exceptionDetails" in answer["result"]:
                raise RuntimeError(answer)
            return answer["result"]

        def run(expression: str) -> str:
            where = {"target": {"context": context}, "awaitPromise": False}
            return ask("script.evaluate", expression=expression, **where)["result"]["value"]

        def navigate(url: str) -> None:
            ask("browsingContext.navigate", context=context, url=url, wait="complete")

        version = ask("session.new", capabilities={})["capabilities"]["browserVersion"]
        context = ask("browsingContext.create", type="tab")["context"]
        return check(f"Firefox {version}", Tab(navigate, run), folder)


def webkit(folder: Path) -> Outcome:
    """WebKitGTK, which speaks WebDriver. It calls itself an Apple GPU, so gets that profile."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]

    def ask(method: str, path: str, **body: Any) -> Any:
        with closing(HTTPConnection("127.0.0.1", port, timeout=PATIENCE)) as connection:
            connection.request(method, path, json.dumps(body) if body else None)
            response = connection.getresponse()
            value = json.load(response)["value"]
        if response.status != 200:
            raise RuntimeError(value)
        return value

    def is_listening() -> bool:
        with suppress(ConnectionError):
            return bool(ask("GET", "/status"))
        return False

    with started(["WebKitWebDriver", f"--port={port}"], folder):
        wait_for(is_listening, "WebKitWebDriver")
        session = ask("POST", "/session", capabilities={})
        path = f"/session/{session['sessionId']}"
        tab = Tab(
            lambda url: ask("POST", f"{path}/url", url=url),
            lambda code: ask("POST", f"{path}/execute/sync", script=f"return {code}", args=[]),
        )
        try:
            return check(f"WebKitGTK {session['capabilities']['browserVersion']}", tab, folder)
        finally:
            ask("DELETE", path)
