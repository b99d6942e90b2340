"""A retained-mode 3D renderer: one plain frame loop, to a NumPy image, a window or a browser."""

import importlib
from typing import TYPE_CHECKING, Any

from stillmesh.core.transforms import rotation
from stillmesh.errors import DeviceError, Error, LimitError, LoadError
from stillmesh.recording.culling import Culling
from stillmesh.recording.frame import Frame
from stillmesh.screens.display import display_in_notebooks
from stillmesh.world.camera import Camera
from stillmesh.world.lighting import UNLIT, Fog, Lighting, PointLight, SpotLight, Sun
from stillmesh.world.materials.material import Material
from stillmesh.world.materials.shader import Shader
from stillmesh.world.materials.texture import Texture
from stillmesh.world.meshes.geometry import Geometry
from stillmesh.world.meshes.lod import Lod
from stillmesh.world.meshes.mesh import Mesh
from stillmesh.world.models.model import Model
from stillmesh.world.models.pose import Pose
from stillmesh.world.scene.handles import Handle, ManyHandle
from stillmesh.world.scene.scene import Scene

if TYPE_CHECKING:
    from stillmesh.formats.loading import load
    from stillmesh.planning.limits import Limits
    from stillmesh.planning.stats import Stats
    from stillmesh.recording.picking.search import Hit
    from stillmesh.screens.image import Image
    from stillmesh.screens.images import Images
    from stillmesh.screens.loop import run
    from stillmesh.screens.native.devices import Device, devices
    from stillmesh.screens.native.lidar import Scan
    from stillmesh.screens.native.offscreen import Offscreen
    from stillmesh.screens.native.window import Window
    from stillmesh.screens.recorders.html import HtmlRecorder
    from stillmesh.screens.recorders.video import VideoRecorder
    from stillmesh.screens.tick import Tick
    from stillmesh.screens.web.browser import Browser
    from stillmesh.screens.web.jupyter.notebook import Notebook
    from stillmesh.world.environments.environment import Environment
    from stillmesh.world.meshes.baking import bake_ambient_occlusion
    from stillmesh.world.meshes.strokes import Lines, Points

# `Points` and `Lines` inherit it from `Mesh`.
display_in_notebooks(Frame, Geometry, Lod, Mesh, Pose, Scene, Model)

# Imported at first use, so that a program pays only for the screens and formats that it opens.
_LAZY = {
    "Browser": "screens.web.browser",
    "Device": "screens.native.devices",
    "Environment": "world.environments.environment",
    "Hit": "recording.picking.search",
    "HtmlRecorder": "screens.recorders.html",
    "Image": "screens.image",
    "Images": "screens.images",
    "Limits": "planning.limits",
    "Lines": "world.meshes.strokes",
    "Notebook": "screens.web.jupyter.notebook",
    "Offscreen": "screens.native.offscreen",
    "Points": "world.meshes.strokes",
    "Scan": "screens.native.lidar",
    "Stats": "planning.stats",
    "Tick": "screens.tick",
    "VideoRecorder": "screens.recorders.video",
    "Window": "screens.native.window",
    "bake_ambient_occlusion": "world.meshes.baking",
    "devices": "screens.native.devices",
    "load": "formats.loading",
    "run": "screens.loop",
}

__all__ = [
    "UNLIT",
    "Browser",
    "Camera",
    "Culling",
    "Device",
    "DeviceError",
    "Environment",
    "Error",
    "Fog",
    "Frame",
    "Geometry",
    "Handle",
    "Hit",
    "HtmlRecorder",
    "Image",
    "Images",
    "Lighting",
    "LimitError",
    "Limits",
    "Lines",
    "LoadError",
    "Lod",
    "ManyHandle",
    "Material",
    "Mesh",
    "Model",
    "Notebook",
    "Offscreen",
    "PointLight",
    "Points",
    "Pose",
    "Scan",
    "Scene",
    "Shader",
    "SpotLight",
    "Stats",
    "Sun",
    "Texture",
    "Tick",
    "VideoRecorder",
    "Window",
    "bake_ambient_occlusion",
    "devices",
    "load",
    "rotation",
    "run",
]  # fmt: skip

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _LAZY:
            raise AttributeError(f"module 'stillmesh' has no attribute {name!r}")
        value = globals()[name] = getattr(importlib.import_module(f"stillmesh.{_LAZY[name]}"), name)
        return value

    def __dir__() -> list[str]:
        return __all__
