"""Real headless Chromium for tests: `with launch() as browser, open_page(browser) as page`."""

import base64
import contextlib
import io
import shutil
import threading
import time

import numpy as np
import PIL.Image
from playwright.sync_api import sync_playwright

QUIET_FLAGS = [
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
# SwiftShader shares no code with Mesa, so agreeing with it means something.
SWIFTSHADER = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"]
MESA = ["--use-angle=gl-egl", "--ignore-gpu-blocklist", "--enable-gpu"]
PATIENCE_MS = 60_000
# An init script that counts the bytes sent to vertex and index buffers, and keeps the live buffers.
SPY = """
window.spied = {geometry: 0, alive: new Set()};
const gl = WebGL2RenderingContext.prototype, bound = {};
const watch = (name, see) => {
  const real = gl[name];
  gl[name] = function (...all) {
    const result = real.apply(this, all);
    see(all, result);
    return result;
  };
};
const upload = (target, data) => {
  if (target !== gl.UNIFORM_BUFFER) spied.geometry += data.length ?? 0;
};
watch("bufferData", ([target, data]) => upload(target, data));
watch("bufferSubData", ([target, , data]) => upload(target, data));
watch("bindBuffer", ([target, buffer]) => (bound[target] = buffer));
watch("bufferData", ([target, data]) => (bound[target].bytes = data.length ?? data));
watch("createBuffer", (_, buffer) => spied.alive.add(buffer));
watch("deleteBuffer", ([buffer]) => spied.alive.delete(buffer));
"""

_driver = threading.local()


def executable():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    assert path, "These tests need Chromium on PATH."
    return path


@contextlib.contextmanager
def launch(gl_flags=SWIFTSHADER):
    """A browser with a new, empty profile. Launches may be nested."""
    with contextlib.ExitStack() as stack:
        if not hasattr(_driver, "playwright"):  # a thread can run only one at a time
            _driver.playwright = stack.enter_context(sync_playwright())
            stack.callback(delattr, _driver, "playwright")
        browser = _driver.playwright.chromium.launch(
            executable_path=executable(), headless=True, args=[*QUIET_FLAGS, *gl_flags]
        )
        stack.callback(browser.close)
        yield browser


@contextlib.contextmanager
def open_page(browser, size=(320, 240), scale=1, **options):
    """A page of `size` logical pixels. An uncaught exception or WebGL error fails the test."""
    context = browser.new_context(
        viewport={"width": size[0], "height": size[1]}, device_scale_factor=scale, **options
    )
    context.set_default_timeout(PATIENCE_MS)
    page, errors = context.new_page(), []

    def listen(message):
        if "INVALID_" in message.text:
            errors.append(message.text)

    page.on("pageerror", lambda error: errors.append(error.stack or error.message))
    page.on("console", listen)
    try:
        yield page
    finally:
        context.close()
        assert not errors, errors


def wait_for_frame(page, number=1):
    """Wait until the canvas shows the frame of that number, counted from 1, or a later one."""
    shown = "n => Number(document.querySelector('canvas')?.dataset.frame) >= n"
    page.wait_for_function(shown, arg=number)


def until(page, condition):
    """Playwright hears from the browser only while it is the one waiting."""
    deadline = time.monotonic() + PATIENCE_MS / 1000
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        page.wait_for_timeout(10)


def eventually(page, check):
    """Repeat a check of something that the page redraws in its own time, until it passes."""
    deadline = time.monotonic() + PATIENCE_MS / 1000
    while time.monotonic() < deadline:
        with contextlib.suppress(AssertionError):
            return check()
        page.wait_for_timeout(10)
    return check()


def lose_context(page):
    """Take the canvas's context away, and its `data-frame` too, so that a new one is awaited."""
    page.evaluate("""() => {
      const canvas = document.querySelector("canvas");
      window.loser = canvas.getContext("webgl2").getExtension("WEBGL_lose_context");
      loser.loseContext();
      delete canvas.dataset.frame;
    }""")
    page.get_by_text("took the graphics context away").wait_for()


def restore_context(page):
    page.evaluate("loser.restoreContext()")


def counters(page):
    """The canvas's `data-` attributes, by their names without the prefix."""
    pairs = page.evaluate(
        "() => [...document.querySelector('canvas').attributes].map(a => [a.name, a.value])"
    )
    return {name[5:]: int(value) for name, value in pairs if name.startswith("data-")}


def picture(page, selector="canvas"):
    """A canvas's own pixels, as (H, W, 4) uint8."""
    url = page.locator(selector).evaluate("canvas => canvas.toDataURL()")
    return decode(base64.b64decode(url.partition(",")[2]))


def decode(png):
    return np.array(PIL.Image.open(io.BytesIO(png)).convert("RGBA"))
