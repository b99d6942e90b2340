"""What stillmesh raises for anything that is not a wrong argument."""

import importlib
from types import ModuleType

# The extras that pyproject.toml leaves empty for want of a wheel, by `platform.machine()`.
_NO_WHEEL = {
    "aarch64": ("Linux on Arm", ("ao",)),
    "ARM64": ("Windows on Arm", ("ao", "draco", "meshopt", "mujoco")),
}


class Error(Exception):
    """The base of stillmesh's own errors."""


class LoadError(Error):
    """A file cannot be read. The message names the file and the cause."""


class LimitError(Error):
    """A frame is past one of its screen's limits. Nothing changed, and the screen still works."""


class DeviceError(Error):
    """The graphics driver, the display or the screen cannot do what was asked."""


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        import platform

        needs = f"{purpose} needs the {module.partition('.')[0]} package"
        if platform.system() == "Emscripten":
            raise Error(
                f"{needs}, which a built site cannot load. Do this step before building, and put "
                "its result beside the script, such as an uncompressed .glb file."
            ) from error
        system, lacking = _NO_WHEEL.get(platform.machine(), ("", ()))
        if extra in lacking:
            raise Error(
                f"{needs}, which has no wheel for {system}. Build it from its source, "
                "or do this step with a Python for x86-64."
            ) from error
        raise Error(
            f'{needs}. Install it with pip install ".[{extra}]" in your clone of stillmesh.'
        ) from error
