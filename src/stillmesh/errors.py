"""What stillmesh raises for anything that is not a wrong argument."""

import importlib
from types import ModuleType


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
        raise Error(
            f"{purpose} needs the {module.partition('.')[0]} package. Install it with "
            f'pip install ".[{extra}]" in your clone of stillmesh.'
        ) from error
