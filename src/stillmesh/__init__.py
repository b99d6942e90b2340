"""A retained-mode 3D renderer: one plain frame loop, to a NumPy image, a window or a browser."""

import importlib
from typing import TYPE_CHECKING, Any

from stillmesh.errors import DeviceError, Error, LimitError, LoadError
from stillmesh.recording.culling import Culling
from stillmesh.recording.frame import Frame
from stillmesh.world.camera import Camera
from stillmesh.world.geometry import Geometry
from stillmesh.world.lighting import UNLIT, Fog, Lighting, PointLight, SpotLight, Sun
from stillmesh.world.lod import Lod
from stillmesh.world.material import Material
from stillmesh.world.mesh import Mesh
from stillmesh.world.model import Model
from stillmesh.world.scene import Scene
from stillmesh.world.shader import Shader
from stillmesh.world.texture import Texture
from stillmesh.world.transforms import rotation

if TYPE_CHECKING:
    from stillmesh.formats.loading import load
    from stillmesh.planning.limits import Limits
    from stillmesh.planning.stats import Stats
    from stillmesh.screens.browser import Browser
    from stillmesh.screens.devices import devices
    from stillmesh.screens.html_recorder import HtmlRecorder
    from stillmesh.screens.image import Image
    from stillmesh.screens.loop import run
    from stillmesh.screens.notebook import Notebook
    from stillmesh.screens.offscreen import Offscreen
    from stillmesh.screens.tick import Tick
    from stillmesh.screens.video_recorder import VideoRecorder
    from stillmesh.screens.window import Window
    from stillmesh.world.occlusion_baking import bake_ambient_occlusion

# Imported at first use, so that a program pays only for the screens and formats that it opens.
_LAZY = {
    "Browser": "screens.browser",
    "HtmlRecorder": "screens.html_recorder",
    "Image": "screens.image",
    "Limits": "planning.limits",
    "Notebook": "screens.notebook",
    "Offscreen": "screens.offscreen",
    "Stats": "planning.stats",
    "Tick": "screens.tick",
    "VideoRecorder": "screens.video_recorder",
    "Window": "screens.window",
    "bake_ambient_occlusion": "world.occlusion_baking",
    "devices": "screens.devices",
    "load": "formats.loading",
    "run": "screens.loop",
}

__all__ = [
    "UNLIT", "Browser", "Camera", "Culling", "DeviceError", "Error", "Fog", "Frame", "Geometry",
    "HtmlRecorder", "Image", "Lighting", "LimitError", "Limits", "LoadError", "Lod", "Material",
    "Mesh", "Model", "Notebook", "Offscreen", "PointLight", "Scene", "Shader", "SpotLight", "Stats",
    "Sun", "Texture", "Tick", "VideoRecorder", "Window", "bake_ambient_occlusion",
    "devices", "load", "rotation", "run",
]  # fmt: skip

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _LAZY:
            raise AttributeError(f"module 'stillmesh' has no attribute {name!r}")
        value = globals()[name] = getattr(importlib.import_module(f"stillmesh.{_LAZY[name]}"), name)
        return value

    def __dir__() -> list[str]:
        return __all__
