"""Real headless Chromium for tests: `with launch() as browser, open_page(browser) as page`."""

import base64
import contextlib
import io
import shutil
import threading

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
