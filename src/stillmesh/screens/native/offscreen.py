"""Rendering into NumPy arrays."""

import weakref
from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from stillmesh.core.arrays import Array
from stillmesh.core.checks import as_count, as_size, require_type
from stillmesh.planning.limits import Limits
from stillmesh.planning.output import Output
from stillmesh.planning.planned import Planned
from stillmesh.planning.planner import check_size
from stillmesh.recording.frame import Frame
from stillmesh.recording.framing import earlier_camera
from stillmesh.recording.sealed import Recording
from stillmesh.screens.alpha import straighten_alpha
from stillmesh.screens.image import Image
from stillmesh.screens.images import Images, images_to_fill
from stillmesh.screens.native.context import Context
from stillmesh.screens.native.devices import Device, open_context
from stillmesh.screens.native.lidar import Beams, Scan
from stillmesh.screens.native.workers import Workers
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
        self._workers = Workers(partial(open_context, device), limits)
        self._forgotten = weakref.finalize(self, _abandon, context, self._workers)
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
        previous: Frame | None = None,
        previous_camera: Camera | None = None,
    ) -> Image:
        """Draw a frame and wait for its picture.

        Args:
            camera: Replaces that of the first pass.
            size: (width, height) for this picture alone.
            depth: Also fill `Image.depth`; likewise `ids` and `normals`. These are never smoothed,
                and leave out lines, points, additive surfaces and 2D.
            overlays: False leaves out text, shapes, images and annotations.
            previous: Also fill `Image.flow`, which leads back to this frame.
            previous_camera: Replaces the camera of that frame's first pass.
        """
        recording, earlier = self._accept(frame, camera), None
        _require_previous(previous, previous_camera)
        if previous is not None:
            require_type(previous, "previous", Frame)
            require_type(previous_camera, "previous_camera", Camera, optional=True)
            before = self._accept(previous, None)
            earlier = before, earlier_camera(before, previous_camera, camera)
        output = Output(
            size=self._size if size is None else as_size(size),
            samples=self._samples,
            overlays=overlays,
            sensors=depth or ids or bool(earlier),
            ids=ids,
            normals=normals,
            previous=earlier,
            remembers=not earlier,  # what has moved is drawn again, and must get the same levels
        )
        wanted = {"color": True, "depth": depth, "ids": ids, "normals": normals, "flow": earlier}

        def read(host: "Host", planned: Planned) -> Image:
            arrays = planned.images(host.read, output.size, list(filter(wanted.get, wanted)))
            return Image(**arrays, stats=planned.stats, _regions=planned.regions)

        image = self._renderer.render(recording, camera, output, read)
        if recording.background[3] < 1:
            straighten_alpha(image.color)
        self._stats = image.stats
        return image

    def render_many(
        self,
        frames: Frame | Iterable[Frame],
        cameras: Camera | Iterable[Camera] | None = None,
        *,
        world_to_camera: ArrayLike | None = None,
        count: int | None = None,
        size: tuple[int, int] | None = None,
        depth: bool = False,
        ids: bool = False,
        normals: bool = False,
        overlays: bool = True,
        out: Images | None = None,
        previous: Frame | Iterable[Frame] | None = None,
        previous_camera: Camera | Iterable[Camera] | None = None,
    ) -> Images:
        """Draw N views at once. Each is what `render` would give, up to rounding at edges.

        Args:
            frames: One frame or N. A row that `draw_many` gave a view appears in that view alone.
            cameras: One camera or N. With None, each frame's own is used.
            world_to_camera: (N, 4, 4) poses in OpenCV's axes, which move the one camera.
            count: N, if there is one frame and one camera. The default is the frame's highest view
                plus one.
            size: (width, height) of each view, for this batch alone.
            depth: Also fill `Images.depth`; likewise `ids` and `normals`.
            overlays: False leaves out text, shapes and images.
            out: An earlier result of the same shape. All its arrays are filled, and it is returned.
            previous: One frame or N, for `Images.flow`; likewise `previous_camera`.
        """
        from stillmesh.recording.views.batch import ViewBatch
        from stillmesh.screens.native.batches import BatchRun

        self._require_open()
        size = self._size if size is None else as_size(size)
        check_size(size, self._renderer.host.capabilities)
        _require_previous(previous, previous_camera)
        batch = ViewBatch(frames, cameras, world_to_camera, count, previous, previous_camera)
        wanted = {"depth": depth, "ids": ids, "normals": normals, "flow": previous is not None}
        images = images_to_fill(out, batch.count, size, **wanted)
        output = Output(
            size=size,
            samples=self._samples,
            overlays=overlays,
            sensors=any(each is not None for each in (images.depth, images.ids, images.flow)),
            ids=images.ids is not None,
            normals=images.normals is not None,
            remembers=False,
        )
        BatchRun(self._renderer, batch, output, self._limits, images).render(self._workers)
        self._stats = images.stats
        return images

    def scan(self, frame: Frame, matrix: ArrayLike, directions: ArrayLike) -> Scan:
        """Scan a frame with a lidar, which sees what a depth image from the frame's camera would.

        Args:
            matrix: The 4x4 transform that places the sensor in the world.
            directions: (..., 3) beams in the sensor's own space, of any lengths above 0.
        """
        recording, beams = self._accept(frame, None), Beams(matrix, directions)
        output = Output((1, 1), overlays=False, sensors=True, beams=beams.directions)

        def read(host: "Host", planned: Planned) -> dict[str, Array]:
            self._stats = planned.stats
            return planned.images(host.read, (beams.directions.shape[1], 1), ("depth", "ids"))

        found = self._renderer.render(recording, beams.camera, output, read)
        return beams.scan(found["depth"], found["ids"])

    def _show(self, recording: Recording, camera: Camera | None) -> None:
        output = Output(size=self._size, samples=self._samples)
        self._stats = self._renderer.render(recording, camera, output, lambda _, done: done.stats)

    def _prepare(self, recording: Recording, camera: Camera | None) -> None:
        output = Output(size=self._size, samples=self._samples, sensors=True, prepare=True)
        for one_pass in (False, True) if self._samples == 1 else (False,):
            output = output._replace(one_pass=one_pass)
            self._renderer.render(recording, camera, output, lambda gl, done: gl.read(done.picture))

    def _close(self) -> None:
        self._forgotten.detach()
        self._workers.close()
        self._renderer.close()
        del self._renderer


def _require_previous(previous: object, previous_camera: object) -> None:
    if previous is None and previous_camera is not None:
        raise ValueError(
            "previous_camera was given without previous. If only the camera has moved, pass the "
            "same frame as previous."
        )


def _abandon(context: Context, workers: Workers) -> None:
    workers.abandon()
    context.abandon()
