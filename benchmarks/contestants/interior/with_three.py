"""three.js. This side hands over the arrays; web/interior.js builds the scene."""

from functools import cache

import numpy as np

from benchmarks.contestants.interior import glsl, merging
from benchmarks.contestants.with_three import Three
from benchmarks.scenes.building import Part
from benchmarks.scenes.materials import SIDE

COMMON = {"module": "./interior.js", "side": SIDE, "shadowSide": merging.SHADOW_SIDE}


class Natural(Three):
    """A Group for each group and a Mesh for each part, with three.js's own shadows."""

    def describe(self):
        world, surfaces = self.world, []

        @cache
        def number_of(surface):
            surfaces.append([self.store_shape(surface.shape), self.store(surface.uvs)])
            return len(surfaces) - 1

        def tree(node, position=(0, 0, 0), yaw=0):
            place = {"position": position, "yaw": yaw}
            if isinstance(node, Part):
                return {**place, "part": [number_of(node.surface), node.material]}
            return {**place, "children": [tree(*child) for child in node.children]}

        return {
            **COMMON,
            "style": "natural",
            "building": tree(world.building),
            "ground": tree(world.ground),
            "surfaces": surfaces,
            "materials": world.materials,
            "textures": [self.store(texture) for texture in world.textures],
            "sunBox": [corner.tolist() for corner in merging.sun_box(world)[1:]],
            "shadowOffset": merging.SHADOW_OFFSET,
        }


class Expert(Three):
    """A Mesh for each merged room, a DataArrayTexture, and a DepthTexture that is drawn once."""

    def describe(self):
        def store(merged):
            return self.store(merged.vertices.view(np.float32)), self.store(merged.triangles)

        tiles, stored = merging.merged_rooms(self.world, store)
        light, layers = merging.sun_matrix(self.world), merging.texture_layers(self.world)
        fields = merging.VERTEX.fields.items()
        return {
            **COMMON,
            "style": "expert",
            "shader": [glsl.vertex(light), glsl.FRAGMENT],
            "casting": [glsl.casting(), glsl.DEPTH_ONLY],
            "sunMatrix": light.ravel().tolist(),
            "layout": [(name, *field.shape, offset // 4) for name, (field, offset) in fields],
            "tiles": stored,
            "bounds": tiles.bounds.tolist(),
            "layers": self.store(layers),
            "layerCount": len(layers),
        }
