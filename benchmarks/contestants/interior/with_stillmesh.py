"""stillmesh, written the plain way: a Model for each thing, and a Scene for each group."""

import math
from dataclasses import replace
from functools import cache

import stillmesh as sm
from benchmarks.contestants import with_stillmesh
from benchmarks.scenes.building import Part


class Recorder(with_stillmesh.Recorder):
    lighting = replace(with_stillmesh.LIGHTING, sun=replace(with_stillmesh.SUN, shadows=True))

    def __init__(self, world):
        self.world = world
        textures = {None: None} | dict(enumerate(map(sm.Texture, world.textures)))
        materials = [sm.Material(color=c, texture=textures[t]) for c, t in world.materials]

        @cache
        def mesh_of(surface):
            return with_stillmesh.mesh_of(surface.shape, uvs=surface.uvs)

        @cache
        def build(node):
            if isinstance(node, Part):
                mesh = mesh_of(node.surface).copy()
                mesh.material = materials[node.material]
                return mesh
            if node.kind == "model":
                return sm.Model([(build(part), position) for part, position, _ in node.children])
            scene = sm.Scene()
            for child, position, yaw in node.children:
                scene.add(build(child), position, sm.rotation((0, 1, 0), math.degrees(yaw)))
            return scene

        self.building, self.ground = build(world.building), build(world.ground)

    def draw(self, frame, index):
        frame.draw(self.ground)
        frame.draw(self.building)


class Plain(with_stillmesh.Plain):
    recording = Recorder
