"""stillmesh, written the plain way. Recording the frame is part of the timed frame."""

import time

import numpy as np

import stillmesh as sm
from benchmarks.contestants import Contestant
from benchmarks.scenes import view

SUN = sm.Sun(view.SUN, intensity=view.INTENSITY)
LIGHTING = sm.Lighting(sun=SUN, ambient=view.AMBIENT)


def mesh_of(shape, uvs=None):
    positions, normals, colors, triangles = shape
    return sm.Mesh(positions, triangles, normals=normals, colors=colors, uvs=uvs)


def lod_of(shape):
    return sm.Lod.auto(mesh_of(shape), pixels=1)


def quaternions(yaws):
    turned = np.zeros((len(yaws), 4), np.float32)
    turned[:, 1], turned[:, 3] = np.sin(yaws / 2), np.cos(yaws / 2)
    return turned


def placed(world, meshes):
    """The arguments of `draw` or `add` for each object."""
    positions, which = map(tuple, world.positions.tolist()), world.shape_of.tolist()
    columns = [[meshes[index] for index in which], positions]
    if world.yaws is not None:
        columns += [map(tuple, quaternions(world.yaws).tolist()), world.scales.tolist()]
    return list(zip(*columns, strict=True))


# Each of these sets a world up, and returns the function that draws it into a frame.


def as_scene(world, meshes):
    scene = sm.Scene()
    if world.is_crowd:
        rotations = quaternions(world.yaws)
        scene.add_many(meshes[0], world.positions, rotations=rotations, scales=world.scales)
    else:
        for arguments in placed(world, meshes):
            scene.add(*arguments)
    return lambda frame, index: frame.draw(scene)


def as_calls(world, meshes):
    objects = placed(world, meshes)

    def draw_positioned(frame, index):
        for mesh, position in objects:
            frame.draw(mesh, position)

    def draw_turned(frame, index):
        for mesh, position, rotation, scale in objects:
            frame.draw(mesh, position, rotation, scale)

    return draw_positioned if world.yaws is None else draw_turned


def as_immediate(world, meshes):
    objects = placed(world, meshes)

    def draw(frame, index):
        for arguments in objects:
            frame.draw_immediate(*arguments)

    return draw


def as_array(world, meshes):
    return lambda frame, index: frame.draw_many(meshes[0], world.positions_at(index))


def as_poses(world, meshes):
    model = sm.load(world.model)
    if not model.animations:
        raise ValueError(f"{world.model} has no animation; --model needs an animated model")
    scale = 1 / float(np.ptp(model.bounds, axis=0).max())
    offsets = np.random.default_rng(7).uniform(
        0, model.animations[0].duration, len(world.positions)
    )
    herd = list(zip(world.positions.tolist(), offsets.tolist(), strict=True))

    def draw(frame, index):
        for position, offset in herd:
            frame.draw(model.pose(0, offset + index / 60), position, scale=scale)

    return draw


def plain_style(world):
    if world.model is not None:
        return as_poses
    if world.moves is not None:
        return as_array
    return as_calls if world.redrawn else as_scene


class Recorder:
    """Makes each frame of a world, for any screen."""

    lighting = LIGHTING

    def __init__(self, world, style=None, drawable=mesh_of):
        self.world = world
        style = style or plain_style(world)
        self.draw = style(world, [drawable(shape) for shape in world.shapes])

    def frame(self, index):
        eye, target, near, far = self.world.view(index)
        camera = sm.Camera(eye, target, fov=view.FOV, near=near, far=far)
        frame = sm.Frame(camera, lighting=self.lighting, background=view.BACKGROUND)
        self.draw(frame, index)
        if self.world.hud:
            frame.rect((0, 0), view.HUD_SIZE, color="black")
            for row, line in enumerate(view.hud_lines(index)):
                corner = (view.HUD_MARGIN, view.HUD_MARGIN + row * view.HUD_LINE_HEIGHT)
                frame.text(line, corner, size=view.HUD_TEXT_SIZE, color="white")
        return frame


def counters(stats, record_ms=0):
    uploads = (stats.geometry_bytes, stats.instance_bytes, stats.immediate_bytes)
    return {
        "draw_calls": stats.draw_calls,
        "uploaded_bytes": sum(uploads) + stats.texture_bytes,
        "triangles": stats.triangles,
        "record_ms": record_ms,
        "plan_ms": stats.plan_ms,
        "python_ms": record_ms + stats.plan_ms,
        "submit_ms": stats.submit_ms,
    }


class Plain(Contestant):
    recording = Recorder

    def __init__(self, world, size, **options):
        self.world, self.screen = world, sm.Offscreen(*size)
        self.recorder = self.recording(world, **options)

    def draw(self, index):
        start = time.perf_counter()
        frame = self.recorder.frame(index)
        record_ms = (time.perf_counter() - start) * 1000
        self.image = self.screen.render(frame)
        return counters(self.image.stats, record_ms)

    def picture(self):
        return self.image.color[:, :, :3]

    def close(self):
        self.screen.close()


class Immediate(Plain):
    def __init__(self, world, size):
        super().__init__(world, size, style=as_immediate)


class AutoLod(Plain):
    def __init__(self, world, size):
        super().__init__(world, size, drawable=lod_of)
