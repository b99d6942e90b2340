"""Check what works on this machine, and say how to mend what does not.

The exit status is 1 if pictures cannot be drawn. Everything else is optional.
"""

import os
import platform
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from functools import partial

import numpy as np

import stillmesh as sm
from stillmesh.cli.console import USER_ERRORS, explain, print_line
from stillmesh.errors import import_extra
from stillmesh.planning.profile import profile_name

_EXTRAS = {
    "video": ("av", "Recording MP4 and WebM"),
    "draco": ("DracoPy", "Loading Draco meshes"),
    "exr": ("OpenEXR", "Loading EXR environments"),
    "las": ("laspy", "Loading LAS scans"),
    "meshopt": ("meshopt", "Loading meshopt meshes"),
    "collada": ("collada", "Loading COLLADA"),
    "mujoco": ("mujoco", "Loading MJCF"),
    "ao": ("embreex", "Baking ambient occlusion"),
    "notebook": ("anywidget", "A live view in a notebook"),
}
# What to try, on each system, when the only renderer is a software one.
_DRIVER_ADVICE = {
    "Linux": "If this machine has a GPU, install its EGL driver for speed.",
    "Windows": "If this machine has a GPU, install its maker's graphics driver for speed.",
    "Darwin": "macOS gives a virtual machine no GPU for OpenGL.",
}


def add_arguments(parser: ArgumentParser) -> None:
    """The command takes no arguments."""


def run(arguments: Namespace) -> int:
    from importlib.metadata import version

    print_line(
        f"stillmesh {version('stillmesh')}, Python {platform.python_version()}, "
        f"NumPy {np.__version__}, {platform.system()} {platform.machine()}"
    )
    draws = _check("pictures", _pictures)
    if draws:
        _check("profile", _profile)
        _check("averages", _averages)
    _check("window", _window)
    _check("browser", _browser)
    for extra in _EXTRAS:
        _check(extra, partial(_extra, extra))
    return 0 if draws else 1


def _check(name: str, attempt: Callable[[], str]) -> bool:
    try:
        works, finding = True, attempt()
    except USER_ERRORS as error:
        works, finding = False, explain(error)
    print_line(f"{'yes' if works else 'no':<4} {name:<9} {finding}")
    return works


def _red_box() -> sm.Frame:
    frame = sm.Frame(lighting=sm.UNLIT)
    frame.draw(sm.Mesh.box(color="red"))
    return frame


def _pictures() -> str:
    with sm.Offscreen(16, 16) as screen:
        pixel = screen.render(_red_box()).color[8, 8, :3].tolist()
    if pixel != [255, 0, 0]:
        raise sm.DeviceError(f"A red box came out as {pixel}. Update the graphics driver.")
    devices = sm.devices()
    listing = "; ".join(
        f"device {d.index}: {d.name}, {'software' if d.software else 'hardware'}" for d in devices
    )
    slow = all(device.software for device in devices)
    advice = _DRIVER_ADVICE.get(platform.system(), "") if slow else ""
    return f"{listing}. {advice}".strip()


def _profile() -> str:
    name = profile_name(sm.devices()[0].software)
    reason = "set by" if os.environ.get("STILLMESH_PROFILE") else "for device 0. To change it, set"
    return f"Frames are planned with the {name} profile, {reason} STILLMESH_PROFILE."


def _averages() -> str:
    """OpenGL 3.3 lets a driver average sRGB bytes, which turns black and white to 128, not 188."""
    camera = sm.Camera.orthographic((0, 0, 5), (0, 0, 0), height=1)
    mipmapped, resolved = (sm.Frame(camera, lighting=sm.UNLIT, background="black") for _ in "ab")
    checks = sm.Material(texture=np.indices((64, 64)).sum(axis=0) % 2 * 1.0)
    mipmapped.draw(sm.Mesh.box(2, material=checks))
    resolved.draw(sm.Mesh.box(2), (1, 0, 0))  # its edge halves the only pixel
    with sm.Offscreen(1, 1, samples=4) as screen:
        greys = {
            "distant textures": screen.render(mipmapped).color[0, 0, 0],
            "smoothed edges": screen.render(resolved).color[0, 0, 0],
        }
    if dark := [name for name, grey in greys.items() if 118 <= grey <= 132]:
        raise sm.DeviceError(
            f"This driver does not average in linear light, so {' and '.join(dark)} come out "
            "darker where contrast is high. Render larger and scale down where that matters."
        )
    return "Mipmaps and smoothed edges are averaged in linear light."


def _window() -> str:
    with sm.Window(160, 120, vsync=False) as window:
        window.show(_red_box())
    return "A window opened and drew."


def _browser() -> str:
    with sm.Browser() as web:
        web.show(_red_box())
    return "A server started on this machine. Viewers need WebGL2."


def _extra(extra: str) -> str:
    module, purpose = _EXTRAS[extra]
    import_extra(module, extra, purpose)
    return f"{purpose} works."
