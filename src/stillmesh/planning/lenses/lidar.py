"""A lidar's passes: depth and ids on the faces that hold its beams, and no colour."""

from functools import partial

from stillmesh.planning.encoding.encoder import Encoder
from stillmesh.planning.lenses.faces import beam_faces
from stillmesh.planning.lenses.subviews import NO_TARGETS, SeparatePass, SeparatePasses
from stillmesh.planning.output import Targets
from stillmesh.planning.passes.order import find_batches
from stillmesh.planning.passes.sensors import draw_sensors
from stillmesh.recording.passes import RecordedPass
from stillmesh.recording.regions import CameraRegion
from stillmesh.world.camera import Camera
from stillmesh.world.lighting import UNLIT


class LidarPasses(SeparatePasses):
    """Its image is one row, with a pixel for each of `Output.beams`."""

    def draw(self, encoder: Encoder) -> Targets:
        self._warps.sweep()
        for subview in (subview for each in self.passes for subview in each.subviews):
            find_batches(encoder, subview.output, self._recording, [subview.context])
            subview.targets = Targets(0, draw_sensors(encoder, subview.output, [subview.context]))
        return NO_TARGETS

    def _separate(self, recorded: RecordedPass, camera: Camera) -> SeparatePass:
        beams = self._output.beams
        assert beams is not None
        bare = recorded._replace(lighting=UNLIT, viewport=None, annotations=None)
        self.wholes.append(whole := self._context(bare, camera))
        faces = self._warps.faces(beams.tobytes(), partial(beam_faces, beams, self._max_size))
        region = CameraRegion(camera, (0, 0, beams.shape[1], 1))
        return SeparatePass(region, whole.area, self._subviews(whole, faces))
