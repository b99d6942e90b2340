"""Panda3D on its headless EGL pipe."""

import math

from panda3d import core as p3

from benchmarks.contestants import glsl
from benchmarks.contestants.sandbox import Scripted, instancing
from benchmarks.contestants.tiling import interleaved
from benchmarks.contestants.with_panda3d import (
    INPUTS,
    Panda,
    geom_node,
    instanced_node,
    refill,
    shader_of,
)
from benchmarks.scenes import view
from benchmarks.scenes.playground import LINES


class Natural(Scripted, Panda):
    """A NodePath for each object over an instance of its mesh, and new LineSegs in each frame."""

    def __init__(self, world, size):
        super().__init__(world, size, srgb=True)
        self.add_lights()
        self.root.attach_new_node(geom_node(world.ground))
        self.models = [p3.NodePath(geom_node(shape)) for shape in world.shapes]
        self.tints = [p3.Vec4(*tint, 1) for tint in view.to_linear(world.colors)]
        self.objects, self.debug = {}, self.root.attach_new_node("lines")
        self.debug.set_light_off()

    def take(self, changes):
        self.gone, self.edited = changes.gone.numbers.tolist(), changes.edited
        self.new, self.moved = changes.new.rows(), changes.moved.rows()
        colors = view.to_linear(changes.line_colors / 255).tolist()
        self.lines = list(zip(changes.lines.tolist(), colors, strict=True))

    def update(self, index):
        for number in self.gone:
            self.objects.pop(number).remove_node()
        for number, shape, material, position, yaw, scale in self.new:
            placed = self.objects[number] = self.root.attach_new_node("")
            self.models[shape].instance_to(placed)
            placed.set_pos_hpr_scale(*position, math.degrees(yaw), 0, 0, scale, scale, scale)
            placed.set_color_scale(self.tints[material])
        for number, _, _, position, yaw, _ in self.moved:
            self.objects[number].set_pos_hpr(*position, math.degrees(yaw), 0, 0)
        for number, shape in self.edited.items():
            refill(self.models[number].node(), 0, interleaved(shape))
        segments = p3.LineSegs()
        for (tail, head), color in self.lines:
            segments.set_color(*color)
            segments.move_to(*tail)
            segments.draw_to(*head)
        self.debug.node().remove_all_children()
        self.debug.attach_new_node(segments.create())
        return {}


def line_node():
    data = p3.GeomVertexData("", p3.GeomVertexFormat.get_v3c4(), p3.Geom.UH_stream)
    data.set_num_rows(2 * LINES)
    lines, geom, node = p3.GeomLines(p3.Geom.UH_static), p3.Geom(data), p3.GeomNode("")
    lines.add_consecutive_vertices(0, 2 * LINES)
    geom.add_primitive(lines)
    node.add_geom(geom)
    node.set_bounds(p3.OmniBoundingVolume())
    node.set_final(True)
    return node


class Expert(Scripted, Panda):
    """An instanced Geom for each mesh, and one Geom of lines."""

    def __init__(self, world, size):
        super().__init__(world, size, srgb=False)
        self.root.set_shader(shader_of(glsl.vertex("tinted", INPUTS), glsl.FRAGMENT))
        self.root.set_bin("unsorted", 0)
        self.instances = instancing.Instances(world)
        self.paths = [
            self.root.attach_new_node(instanced_node(shape, instancing.INSTANCE.names))
            for shape in (*world.shapes, world.ground)
        ]
        self.lines = self.root.attach_new_node(line_node())
        position, _, *rest = INPUTS
        self.lines.set_shader(
            shader_of(instancing.line_vertex((position, *rest)), instancing.LINE_FRAGMENT)
        )

    def update(self, index):
        self.instances.apply(self.changes)
        for number, shape in self.changes.edited.items():
            refill(self.paths[number].node(), 0, interleaved(shape))
        seen = *self.instances.visible(self.world.view(index), self.size), instancing.GROUND
        for path, records in zip(self.paths, seen, strict=True):
            if len(records):  # to Panda3D, a count of 0 means no instancing
                refill(path.node(), 1, records)
                path.set_instance_count(len(records))
                path.show()
            else:
                path.hide()
        refill(self.lines.node(), 0, instancing.line_ends(self.changes))
        return {}
