"""Three ways to write it with stillmesh, all on default settings."""

import numpy as np

import stillmesh as sm
from benchmarks.contestants.with_stillmesh import LIGHTING
from benchmarks.scenes import view
from benchmarks.views.robot import CAMERA
from stillmesh.world.models.builder import RigBuilder
from stillmesh.world.models.model import assemble_model

_CAMERA = sm.Camera(CAMERA.eye, CAMERA.target, fov=view.FOV, near=CAMERA.near, far=CAMERA.far)


def model_of(parts):
    """A model with one link for each part, as a robot's file gives."""
    builder = RigBuilder()
    for index, part in enumerate(parts):
        material = sm.Material(color=part.colors[0] / 255)
        mesh = sm.Mesh(part.positions, part.triangles, normals=part.normals, material=material)
        builder.add_part(mesh, builder.add_node(f"link{index}"), np.eye(4))
    return assemble_model(builder.leaves, builder.rig())


class Batch:
    """One frame, with `draw_many(views=)`, into `render_many`."""

    def __init__(self, robot, side, count, camera=_CAMERA):
        self.robot = robot if isinstance(robot, sm.Model) else model_of(robot)
        self.screen, self.camera = sm.Offscreen(side, side), camera

    def frame(self):
        return sm.Frame(self.camera, lighting=LIGHTING, background=view.BACKGROUND)

    def frame_of(self, state):
        frame = self.frame()
        frame.draw(self.robot.pose(links=state))
        return frame

    def render(self, links):
        frame = self.frame()
        frame.draw_many(self.robot, links=links, views=np.arange(len(links)))
        images = self.screen.render_many(frame, depth=True)
        return images.color, images.depth

    def close(self):
        self.screen.close()


class Frames(Batch):
    """A list of frames into `render_many`."""

    def render(self, links):
        images = self.screen.render_many([self.frame_of(state) for state in links], depth=True)
        return images.color, images.depth


class Loop(Batch):
    """A loop of `render`."""

    def render(self, links):
        images = [self.screen.render(self.frame_of(state), depth=True) for state in links]
        return np.stack([each.color for each in images]), np.stack([each.depth for each in images])
