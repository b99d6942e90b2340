"""Drawing each pass into targets of its own, and laying it over those before through its lens."""

from dataclasses import replace
from functools import partial

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.packet.layout import CLEAR_COLOR, Blend, TargetKind, TextureFormat
from stillmesh.planning.effects.bloom import add_bloom
from stillmesh.planning.effects.effect_pass import EffectPass
from stillmesh.planning.effects.order import overlap
from stillmesh.planning.effects.scenery import draw_texture
from stillmesh.planning.encoding.encoder import Encoder
from stillmesh.planning.lenses.faces import Faces, lens_faces
from stillmesh.planning.lenses.motion import motion_between
from stillmesh.planning.lenses.subviews import SeparatePass, SeparatePasses
from stillmesh.planning.output import Targets
from stillmesh.planning.passes.color import clear_picture
from stillmesh.planning.passes.context import PassContext
from stillmesh.planning.passes.order import draw_passes, find_batches
from stillmesh.planning.passes.overlay import draw_overlay
from stillmesh.planning.passes.present import present
from stillmesh.planning.passes.sensors import draw_sensors
from stillmesh.planning.residency.channel import DataTexture
from stillmesh.planning.residency.textures import UNIT_OF
from stillmesh.recording.framing import with_cameras
from stillmesh.recording.passes import RecordedPass
from stillmesh.recording.regions import Area, CameraRegion, viewport_area
from stillmesh.world.camera import Camera, axes_of, lens_of, model_of
from stillmesh.world.lighting import UNLIT, with_fixed_suns
from stillmesh.world.materials.texture import TextureSnapshot

_CLEAR = (0.0, 0.0, 0.0, 0.0)


class Compositor(SeparatePasses):
    """The passes of a frame with a lens or flow."""

    def draw(self, encoder: Encoder) -> Targets:
        output, recording = self._output, self._recording
        self._warps.sweep()
        for number, separate in enumerate(self.passes):
            if separate.motion is not None:
                self._draw_motion(encoder, separate, separate.motion, number)
        subviews = [subview for separate in self.passes for subview in separate.subviews]
        if (
            len(subviews) == 1
            and not subviews[0].face
            and self.passes[0].area == (0, 0, *output.size)
        ):
            subviews[0].targets = draw_passes(encoder, output, recording, [subviews[0].context])
            return subviews[0].targets
        below = replace(recording, overlays=())
        above = replace(below, background=_CLEAR, scenery=None)
        whole = output._replace(samples=1)
        picture = clear_picture(encoder, whole, recording.background)
        # A picture behind the frame stays flat, whatever the lens.
        if has_backdrop := isinstance(recording.scenery, TextureSnapshot):
            draw_texture(encoder, recording.scenery, (0, 0, *output.size, *output.size))
        for number, separate in enumerate(self.passes):
            beneath = (each.area for each in self.passes[:number])
            is_over = has_backdrop or any(overlap(separate.area, area) for area in beneath)
            for subview in separate.subviews:
                shown = above if is_over else below
                subview.targets = draw_passes(encoder, subview.output, shown, [subview.context])
            sources = [subview.targets.picture for subview in separate.subviews]
            self._warp(encoder, separate, sources, picture, separate.area, is_over)
            if all(sources := [subview.context.glow for subview in separate.subviews]) and sources:
                effect_pass = EffectPass(encoder, whole, self.wholes[number], picture)
                glow = effect_pass.target("joined glow", TargetKind.HALF_FLOAT, effect_pass.size)
                encoder.begin(glow, (0, 0, *effect_pass.size), CLEAR_COLOR)
                self._warp(encoder, separate, sources, glow, (0, 0, *effect_pass.size), False)
                add_bloom(effect_pass, glow)
        draw_overlay(encoder, whole, recording.overlays, picture)
        present(encoder, whole, picture)
        return Targets(picture, 0)

    def _warp(
        self,
        encoder: Encoder,
        separate: SeparatePass,
        sources: list[int],
        target: int,
        area: Area,
        over: bool,
    ) -> None:
        blend, smooth = Blend.OVER if over else Blend.NONE, self._output.samples > 1
        for subview, source in zip(separate.subviews, sources, strict=True):
            self._warps.draw(encoder, subview.face, (source, target), area, blend, smooth)

    def _separate(self, recorded: RecordedPass, camera: Camera) -> SeparatePass:
        index = [each is recorded for each in self._recording.passes].index(True)
        if model_of(camera):  # each face has other axes, and a sun must not follow those
            lighting = with_fixed_suns(recorded.lighting, axes_of(camera))
            recorded = recorded._replace(lighting=lighting)
        self.wholes.append(whole := self._context(recorded, camera))
        region = CameraRegion.from_bottom(camera, whole.area, self._output.size)
        separate = SeparatePass(region, whole.area, [])
        moved = self._compare(separate, recorded, index) if self._output.previous else None
        separate.subviews = self._subviews(whole, self._faces(camera, whole.area[2:]), moved)
        return separate

    def _faces(self, camera: Camera, size: tuple[int, int]) -> Faces | None:
        if not (model := model_of(camera)):
            return None
        setting = lens_of(camera, size[0] / size[1]), size, self._output.samples > 1
        make = partial(lens_faces, camera, *setting, self._max_size)
        return self._warps.faces((model, *setting), make)

    def _compare(
        self, separate: SeparatePass, recorded: RecordedPass, index: int
    ) -> PassContext | None:
        """Find the same pass in the previous frame, and a context for what has moved since."""
        assert self._output.previous
        (previous, camera), size = self._output.previous, self._output.size
        for before, seen_by in with_cameras(previous, camera, size):
            if index < len(previous.passes) and before is previous.passes[index]:
                separate.earlier = CameraRegion(seen_by, viewport_area(before.viewport, size))
                if motion := motion_between(before.calls, recorded.calls):
                    separate.motion = motion.earlier
                    calls = recorded.calls.with_only(motion.items, motion.rows)
                    changed = recorded._replace(calls=calls, lighting=UNLIT, annotations=None)
                    return self._context(changed, separate.region.camera)
        return None

    def _draw_motion(
        self, encoder: Encoder, separate: SeparatePass, earlier: Array, number: int
    ) -> None:
        make = partial(DataTexture, texture_format=TextureFormat.VECTORS)
        table = encoder.transient.get(("motion", number), make)
        encoder.stats.instance_bytes += table.upload(earlier.reshape(-1, 4).view(np.uint32))
        for subview in separate.subviews:
            assert subview.moved
            own = subview.output._replace(
                subview=-subview.output.subview, motion=True, normals=True
            )
            culled = encoder.stats.culled
            find_batches(
                encoder, own._replace(culls_occluded=False), self._recording, [subview.moved]
            )
            encoder.stats.culled = culled
            if subview.moved.visibility.batches:
                encoder.bind_texture(UNIT_OF["views"], table.id)
                subview.motion = Targets(0, draw_sensors(encoder, own, [subview.moved]))
