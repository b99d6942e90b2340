"""A headless Chromium with one page, driven over its DevTools socket.

Playwright would do this too, but it listens to the page's network traffic, which slows WebSockets.
"""

import base64
import json
import os
import shutil
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import numpy as np
from websockets.sync.client import connect

FLAGS = [
    "--headless",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--remote-debugging-port=0",
    # The system's OpenGL driver, the same one that the native contestants use.
    "--use-angle=gl-egl",
    "--ignore-gpu-blocklist",
    "--enable-gpu",
]

EXECUTABLE = shutil.which("chromium")
if EXECUTABLE is None:
    raise ModuleNotFoundError("chromium is not on PATH", name="chromium")


class Page:
    def __init__(self, size):
        self.size, self.cleanup = size, ExitStack()
        profile = self.cleanup.enter_context(
            tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        )
        sandbox = ["--no-sandbox"] if os.getuid() == 0 else []
        command = [EXECUTABLE, *FLAGS, *sandbox, f"--user-data-dir={profile}", "about:blank"]
        process = self.cleanup.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
        self.cleanup.callback(process.terminate)
        while not (address := self.address(Path(profile))):
            if process.poll() is not None:
                raise RuntimeError(f"Chromium ended with status {process.returncode}")
            time.sleep(0.02)
        self.socket = self.cleanup.enter_context(connect(address, max_size=None, proxy=None))
        self.serial = 0
        self.call("Page.enable")
        self.call(
            "Emulation.setDeviceMetricsOverride",
            width=size[0],
            height=size[1],
            deviceScaleFactor=1,
            mobile=False,
        )

    @staticmethod
    def address(profile):
        ports = profile / "DevToolsActivePort"
        if not ports.exists() or not (lines := ports.read_text().split()):
            return None
        with build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{lines[0]}/json") as listing:
            pages = [target for target in json.load(listing) if target["type"] == "page"]
        return pages[0]["webSocketDebuggerUrl"] if pages else None

    def call(self, method, **parameters):
        self.serial += 1
        self.socket.send(json.dumps({"id": self.serial, "method": method, "params": parameters}))
        while (message := json.loads(self.socket.recv())).get("id") != self.serial:
            pass  # an event
        if "error" in message:
            raise RuntimeError(f"{method}: {message['error']}")
        return message["result"]

    def open(self, url):
        self.call("Page.navigate", url=url)
        while self.evaluate("location.protocol + document.readyState") != "http:complete":
            time.sleep(0.01)

    def evaluate(self, expression):
        reply = self.call(
            "Runtime.evaluate", expression=expression, awaitPromise=True, returnByValue=True
        )
        if "exceptionDetails" in reply:
            raise RuntimeError(reply["result"].get("description", reply))
        return reply["result"].get("value")

    def picture(self):
        """The pixels that the page's `bench` object read last."""
        pixels = np.frombuffer(base64.b64decode(self.evaluate("bench.picture()")), np.uint8)
        return pixels.reshape(self.size[1], self.size[0], 4)[::-1, :, :3]

    def close(self):
        self.cleanup.close()
