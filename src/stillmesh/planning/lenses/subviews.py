"""Passes that are drawn apart from each other, each as one or more pinhole pictures."""

import math
from abc import ABC, abstractmethod
from copy import copy
from dataclasses import dataclass, replace

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.planning.encoding.encoder import Encoder
from stillmesh.planning.lenses.faces import Face, Faces
from stillmesh.planning.lenses.warp import Warps
from stillmesh.planning.output import Output, Targets
from stillmesh.planning.passes.context import PassContext
from stillmesh.planning.residency.store import Residency
from stillmesh.planning.sources.cache import SourceCache
from stillmesh.recording.passes import RecordedPass
from stillmesh.recording.regions import Area, CameraRegion
from stillmesh.recording.sealed import Recording
from stillmesh.world.camera import Camera, measures_along_ray

NO_TARGETS = Targets(0, 0)


@dataclass(slots=True)
class Subview:
    """One pinhole picture of a pass, in targets of its own: a face of its lens, or all of it."""

    face: Face | None
    output: Output
    context: PassContext
    moved: PassContext | None = None  # the same view, of only what has moved
    targets: Targets = NO_TARGETS
    motion: Targets | None = None


@dataclass(slots=True)
class SeparatePass:
    """One pass. For flow, `earlier` is its camera and viewport in the previous frame."""

    region: CameraRegion
    area: Area  # from the bottom left
    subviews: list[Subview]
    earlier: CameraRegion | None = None
    motion: Array | None = None


class SeparatePasses(ABC):
    """Stands in for `draw_passes` in a frame with a lens, beams or flow."""

    def __init__(
        self,
        residency: Residency,
        sources: SourceCache,
        output: Output,
        recording: Recording,
        seen: list[tuple[RecordedPass, Camera]],
    ) -> None:
        self._output, self._recording, self._sources = output, recording, sources
        self._max_size = residency.channel.capabilities.max_size
        self._warps = residency.transient.get("warps", Warps)
        self.contexts: list[PassContext] = []
        self.wholes: list[PassContext] = []  # one for each pass, as if its lens were a pinhole
        self.passes = [self._separate(recorded, camera) for recorded, camera in seen]

    @abstractmethod
    def draw(self, encoder: Encoder) -> Targets:
        """Returns the targets of the whole frame, if it has any."""

    @abstractmethod
    def _separate(self, recorded: RecordedPass, camera: Camera) -> SeparatePass:
        """It adds to `wholes`, and through `_subviews` to `contexts`."""

    def _subviews(
        self, whole: PassContext, faces: Faces | None, moved: PassContext | None = None
    ) -> list[Subview]:
        output, subviews = self._output, list[Subview]()
        for face in faces.faces if faces else [None]:
            own = output._replace(size=whole.area[2:], present=False, steerable=False)
            if faces and face:
                own = own._replace(size=face.size, scale=own.scale * faces.density, samples=1)
            own = own._replace(subview=len(self.contexts) + 1, is_resizable=output.present)
            lead = subviews[0].context if subviews else None
            subview = Subview(face, own, self._through(whole, face, own, lead))
            if moved:
                subview.moved = self._through(moved, face, own, None)
            if faces and len(faces.faces) > 1 and not lead:
                subview.context.cast_shadows_all_around(whole.camera)
            subviews.append(subview)
        return subviews

    def _context(self, recorded: RecordedPass, camera: Camera) -> PassContext:
        output = self._output._replace(steerable=False)
        number = len(self.contexts)
        return PassContext(
            output, self._recording, number, recorded, camera, self._sources, self._max_size
        )

    def _through(
        self, whole: PassContext, face: Face | None, output: Output, lead: PassContext | None
    ) -> PassContext:
        """The same sources through one face. All the faces of a lens share the first's shadows."""
        context, viewpoint, camera = copy(whole), whole.viewpoint, whole.camera
        context.number, context.area, context.lead = len(self.contexts), (0, 0, *output.size), lead
        if face:
            context.is_face = True
            near, far, reach = camera.near, camera.far, None
            if measures_along_ray(camera) and (near or far):
                # The shader then cuts on spheres, and an occluder that it cuts would hide too much.
                reach = near or 0.0, far or np.finfo(np.float32).max.item()
                # A face's corner is under 2.3 times as far as its plane, so this clips no sphere.
                near = near and near / math.hypot(1, 2)
                viewpoint = viewpoint._replace(culling=replace(viewpoint.culling, occlusion=False))
            viewpoint = viewpoint._replace(camera=face.camera(camera, near, far), reach=reach)
        context.viewpoint = viewpoint._replace(size=output.size, scale=output.scale)
        self.contexts.append(context)
        return context
