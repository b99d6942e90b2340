"""Rendering into NumPy arrays."""

import weakref
from typing import TYPE_CHECKING

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.core.checks import as_count, as_size
from stillmesh.planning.limits import Limits
from stillmesh.planning.output import Output
from stillmesh.planning.planner import Planned, check_size
from stillmesh.recording.frame import Frame
from stillmesh.recording.sealed import Recording
from stillmesh.screens.image import Image, straighten_alpha
from stillmesh.screens.native.devices import Device, open_context
from stillmesh.screens.screen import DEFAULT_LIMITS, Screen
from stillmesh.world.camera import Camera

if TYPE_CHECKING:
    from stillmesh.hosts.gl.host import Host


class Offscreen(Screen):
    """A screen whose pictures are arrays. It needs no display.

    Args:
        samples: For each pixel; 4 smooths edges. More than the GPU has means its most.
        device: One of `sm.devices()`, or its index. The default is the first.
    """

    def __init__(
        self,
        width: int,
        height: int,
        *,
        samples: int = 1,
        device: int | Device | None = None,
        limits: Limits = DEFAULT_LIMITS,
    ) -> None:
        super().__init__(as_size((width, height)), limits)
        self._samples = as_count(samples, "samples")
        context = open_context(device)
        from stillmesh.screens.native.renderer import (
            Renderer,  # loads OpenGL, now known to be there
        )

        self._renderer = Renderer(context, limits)
        # Destroying a context frees all that it holds, and needs none to be current.
        self._forgotten = weakref.finalize(self, context.abandon)
        self._forgotten.atexit = False
        try:
            check_size(self._size, self._renderer.host.capabilities)
        except BaseException:
            self.close()
            raise

    def render(
        self,
        frame: Frame,
        camera: Camera | None = None,
        *,
        size: tuple[int, int] | None = None,
        depth: bool = False,
        ids: bool = False,
        normals: bool = False,
        overlays: bool = True,
    ) -> Image:
        """Draw a frame and wait for its picture.

        Args:
            camera: Replaces that of the first pass.
            size: (width, height) for this picture alone.
            depth: Also fill `Image.depth`; likewise `ids` and `normals`. These are never smoothed,
                and leave out lines, points, additive surfaces and 2D.
            overlays: False leaves out text, shapes and images.
        """
        recording = self._accept(frame, camera)
        output = Output(
            size=self._size if size is None else as_size(size),
            samples=self._samples,
            overlays=overlays,
            sensors=depth or ids,
            normals=normals,
        )

        def read(host: "Host", planned: Planned) -> Image:
            def pixels(target: int, attachment: int, channels: int | slice) -> Array:
                return np.ascontiguousarray(host.read(target, attachment)[::-1, :, channels])

            return Image(
                color=pixels(planned.picture, 0, slice(4)),
                ids=pixels(planned.sensors, 0, 0) if ids else None,
                depth=pixels(planned.sensors, 1, 0) if depth else None,
                normals=pixels(planned.sensors, 2, slice(3)) if normals else None,
                stats=planned.stats,
            )

        image = self._renderer.render(recording, camera, output, read)
        if recording.background[3] < 1:
            straighten_alpha(image.color)
        self._stats = image.stats
        return image

    def _show(self, recording: Recording, camera: Camera | None) -> None:
        output = Output(size=self._size, samples=self._samples)
        self._stats = self._renderer.render(recording, camera, output, lambda _, done: done.stats)

    def _prepare(self, recording: Recording, camera: Camera | None) -> None:
        output = Output(size=self._size, samples=self._samples, sensors=True, prepare=True)
        self._renderer.render(recording, camera, output, lambda host, done: host.read(done.picture))

    def _close(self) -> None:
        self._forgotten.detach()
        self._renderer.close()
        del self._renderer
