"""The passes of a frame as layers, each drawn into targets of its own and laid over the last."""

import math
from copy import copy
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.packet.layout import CLEAR_COLOR, Blend, TargetKind, TextureFormat
from stillmesh.planning.effects.bloom import add_bloom
from stillmesh.planning.effects.order import overlap
from stillmesh.planning.effects.scenery import draw_texture
from stillmesh.planning.effects.stage import Stage
from stillmesh.planning.encoding.encoder import Encoder
from stillmesh.planning.lenses.faces import Face, Faces, beam_faces, lens_faces
from stillmesh.planning.lenses.motion import motion_between
from stillmesh.planning.lenses.warp import Area, Warps
from stillmesh.planning.output import Output, Targets
from stillmesh.planning.passes.color import clear_picture
from stillmesh.planning.passes.context import PassContext
from stillmesh.planning.passes.order import draw_passes, find_batches
from stillmesh.planning.passes.overlay import draw_overlay
from stillmesh.planning.passes.present import present
from stillmesh.planning.passes.sensors import draw_sensors
from stillmesh.planning.residency.channel import DataTexture
from stillmesh.planning.residency.store import Residency
from stillmesh.planning.residency.textures import UNIT_OF
from stillmesh.planning.sources.cache import SourceCache
from stillmesh.recording.framing import Sight, with_cameras
from stillmesh.recording.passes import RecordedPass
from stillmesh.recording.sealed import Recording
from stillmesh.world.camera import Camera, axes_of, lens_of, measures_along_ray, model_of
from stillmesh.world.lighting import UNLIT, with_fixed_suns
from stillmesh.world.materials.texture import TextureSnapshot

_CLEAR = (0.0, 0.0, 0.0, 0.0)
_NO_TARGETS = Targets(0, 0)


@dataclass(slots=True)
class Sheet:
    """One pinhole picture of a layer: a face of its lens, or the whole of it."""

    face: Face | None
    output: Output
    context: PassContext
    moved: PassContext | None = None  # the same view, of only what has moved
    targets: Targets = _NO_TARGETS
    motion: Targets | None = None


@dataclass(slots=True)
class Layer:
    """One pass. For flow, `earlier` is its camera and viewport in the previous frame."""

    sight: Sight
    area: Area  # from the bottom left
    sheets: list[Sheet]
    earlier: Sight | None = None
    motion: Array | None = None


class Layers:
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
        self.layers: list[Layer] = []
        self.contexts: list[PassContext] = []
        self.wholes: list[PassContext] = []  # one for each pass, as if its lens were a pinhole
        for recorded, camera in seen:
            self._add(recorded, camera)

    def draw(self, encoder: Encoder) -> Targets:
        output, recording = self._output, self._recording
        self._warps.sweep()
        if output.beams is not None:
            for sheet in (sheet for layer in self.layers for sheet in layer.sheets):
                find_batches(encoder, sheet.output, recording, [sheet.context])
                sheet.targets = Targets(0, draw_sensors(encoder, sheet.output, [sheet.context]))
            return _NO_TARGETS
        for number, layer in enumerate(self.layers):
            if layer.motion is not None:
                self._draw_motion(encoder, layer, layer.motion, number)
        sheets = [sheet for layer in self.layers for sheet in layer.sheets]
        if len(sheets) == 1 and not sheets[0].face and self.layers[0].area == (0, 0, *output.size):
            sheets[0].targets = draw_passes(encoder, output, recording, [sheets[0].context])
            return sheets[0].targets
        below = replace(recording, overlays=())
        above = replace(below, background=_CLEAR, scenery=None)
        whole = output._replace(samples=1)
        picture = clear_picture(encoder, whole, recording.background)
        # A picture behind the frame stays flat, whatever the lens.
        if has_backdrop := isinstance(recording.scenery, TextureSnapshot):
            draw_texture(encoder, recording.scenery, (0, 0, *output.size, *output.size))
        for number, layer in enumerate(self.layers):
            beneath = (each.area for each in self.layers[:number])
            is_over = has_backdrop or any(overlap(layer.area, area) for area in beneath)
            for sheet in layer.sheets:
                shown = above if is_over else below
                sheet.targets = draw_passes(encoder, sheet.output, shown, [sheet.context])
            sources = [sheet.targets.picture for sheet in layer.sheets]
            self._warp(encoder, layer, sources, picture, layer.area, is_over)
            if all(sources := [sheet.context.glow for sheet in layer.sheets]) and sources:
                stage = Stage(encoder, whole, self.wholes[number], picture)
                glow = stage.target("joined glow", TargetKind.HALF_FLOAT, stage.size)
                encoder.begin(glow, (0, 0, *stage.size), CLEAR_COLOR)
                self._warp(encoder, layer, sources, glow, (0, 0, *stage.size), False)
                add_bloom(stage, glow)
        draw_overlay(encoder, whole, recording.overlays, picture)
        present(encoder, whole, picture)
        return Targets(picture, 0)

    def _warp(
        self,
        encoder: Encoder,
        layer: Layer,
        sources: list[int],
        target: int,
        area: Area,
        over: bool,
    ) -> None:
        blend, smooth = Blend.OVER if over else Blend.NONE, self._output.samples > 1
        for sheet, source in zip(layer.sheets, sources, strict=True):
            self._warps.draw(encoder, sheet.face, (source, target), area, blend, smooth)

    def _add(self, recorded: RecordedPass, camera: Camera) -> None:
        output, index = self._output, self._index_of(recorded)
        if output.beams is not None:
            recorded = recorded._replace(lighting=UNLIT, viewport=None, annotations=None)
        elif model_of(camera):
            lighting = with_fixed_suns(recorded.lighting, axes_of(camera))
            recorded = recorded._replace(lighting=lighting)
        whole = self._context(recorded, camera)
        self.wholes.append(whole)
        layer = Layer(Sight.of(camera, whole.area, output.size), whole.area, [])
        if output.beams is not None:
            layer.sight = Sight(camera, (0, 0, output.beams.shape[1], 1))
        moved = self._compare(layer, recorded, index) if output.previous else None
        faces = self._faces(camera, whole.area[2:])
        for face in faces.faces if faces else [None]:
            own = output._replace(size=whole.area[2:], present=False, steerable=False)
            if faces and face:
                own = own._replace(size=face.size, scale=own.scale * faces.density, samples=1)
            own = own._replace(layer=len(self.contexts) + 1, is_resizable=output.present)
            lead = layer.sheets[0].context if layer.sheets else None
            sheet = Sheet(face, own, self._through(whole, face, own, lead))
            if moved:
                sheet.moved = self._through(moved, face, own, None)
            if faces and len(faces.faces) > 1 and not lead:
                sheet.context.cast_shadows_all_around(camera)
            layer.sheets.append(sheet)
        self.layers.append(layer)

    def _index_of(self, recorded: RecordedPass) -> int:
        return [each is recorded for each in self._recording.passes].index(True)

    def _context(self, recorded: RecordedPass, camera: Camera) -> PassContext:
        output = self._output._replace(steerable=False)
        number = len(self.contexts)
        return PassContext(
            output, self._recording, number, recorded, camera, self._sources, self._max_size
        )

    def _faces(self, camera: Camera, size: tuple[int, int]) -> Faces | None:
        if (beams := self._output.beams) is not None:
            return self._warps.faces(beams.tobytes(), partial(beam_faces, beams, self._max_size))
        if not (model := model_of(camera)):
            return None
        setting = lens_of(camera, size[0] / size[1]), size, self._output.samples > 1
        make = partial(lens_faces, camera, *setting, self._max_size)
        return self._warps.faces((model, *setting), make)

    def _compare(self, layer: Layer, recorded: RecordedPass, index: int) -> PassContext | None:
        """Find the same pass in the previous frame, and a context for what has moved since."""
        assert self._output.previous
        (previous, camera), size = self._output.previous, self._output.size
        for before, seen_by in with_cameras(previous, camera, size):
            if index < len(previous.passes) and before is previous.passes[index]:
                layer.earlier = Sight.through(seen_by, before.viewport, size)
                if motion := motion_between(before.calls, recorded.calls):
                    layer.motion = motion.earlier
                    calls = recorded.calls.with_only(motion.items, motion.rows)
                    changed = recorded._replace(calls=calls, lighting=UNLIT, annotations=None)
                    return self._context(changed, layer.sight.camera)
        return None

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

    def _draw_motion(self, encoder: Encoder, layer: Layer, earlier: Array, number: int) -> None:
        make = partial(DataTexture, texture_format=TextureFormat.VECTORS)
        table = encoder.transient.get(("motion", number), make)
        encoder.stats.instance_bytes += table.upload(earlier.reshape(-1, 4).view(np.uint32))
        for sheet in layer.sheets:
            assert sheet.moved
            own = sheet.output._replace(layer=-sheet.output.layer, motion=True, normals=True)
            culled = encoder.stats.culled
            find_batches(encoder, own._replace(read=None), self._recording, [sheet.moved])
            encoder.stats.culled = culled
            if sheet.moved.visibility.batches:
                encoder.bind_texture(UNIT_OF["views"], table.id)
                sheet.motion = Targets(0, draw_sensors(encoder, own, [sheet.moved]))
