"""Panda3D on its headless EGL pipe."""

import math

import numpy as np
from panda3d import core as p3

from benchmarks.contestants import Contestant, glsl
from benchmarks.contestants.tiling import Crowd, interleaved, merged_tiles
from benchmarks.scenes import view

INPUTS = ("p3d_Vertex", "p3d_Normal", "p3d_Color", "p3d_ModelViewProjectionMatrix")
SETTINGS = """
coordinate-system yup-right
load-display p3headlessgl
textures-power-2 none
sync-video false
"""


def geom_node(shape, vertex_format=None):
    return node_of(interleaved(shape), shape.triangles, vertex_format)


def node_of(vertices, indices, vertex_format=None):
    vertex_format = vertex_format or p3.GeomVertexFormat.get_v3n3c4()
    data = p3.GeomVertexData("", vertex_format, p3.Geom.UH_static)
    data.modify_array_handle(0).copy_data_from(vertices.view(np.uint8))
    triangles = p3.GeomTriangles(p3.Geom.UH_static)
    triangles.modify_vertices().modify_handle().copy_data_from(indices.astype(np.uint16))
    geom = p3.Geom(data)
    geom.add_primitive(triangles)
    node = p3.GeomNode("")
    node.add_geom(geom)
    return node


def refill(node, number, array):
    """Replace one of the vertex arrays of a GeomNode."""
    handle = node.modify_geom(0).modify_vertex_data().modify_array_handle(number)
    handle.copy_data_from(array.view(np.uint8))


def instanced_node(shape, names):
    """A node that is never culled, with a second array that has a vec3 of each name an instance."""
    per_instance = p3.GeomVertexArrayFormat()
    per_instance.divisor = 1
    for name in names:
        per_instance.add_column(name, 3, p3.Geom.NT_float32, p3.Geom.C_other)
    layout = p3.GeomVertexFormat(p3.GeomVertexFormat.get_v3n3c4())
    layout.add_array(per_instance)
    node = geom_node(shape, p3.GeomVertexFormat.register_format(layout))
    node.set_bounds(p3.OmniBoundingVolume())
    node.set_final(True)
    return node


def shader_of(*sources):
    return p3.Shader.make(p3.Shader.SL_GLSL, *(f"#version 330\n{source}" for source in sources))


class Panda(Contestant):
    def __init__(self, world, size, *, srgb):
        self.world, self.size = world, size
        p3.load_prc_file_data("", SETTINGS)
        self.engine = p3.GraphicsEngine.get_global_ptr()
        self.buffer = self.open_buffer(srgb)
        self.texture = p3.Texture()
        self.buffer.add_render_texture(self.texture, p3.GraphicsOutput.RTM_copy_ram)
        self.buffer.set_clear_color_active(True)
        self.buffer.set_clear_depth_active(True)
        sky = view.to_linear(view.BACKGROUND) if srgb else view.BACKGROUND
        self.buffer.set_clear_color((*sky, 1))
        self.root = p3.NodePath("root")
        self.root.set_attrib(p3.ColorAttrib.make_vertex())
        self.lens = p3.PerspectiveLens()
        half_width = math.tan(math.radians(view.FOV / 2)) * size[0] / size[1]
        self.lens.set_fov(2 * math.degrees(math.atan(half_width)), view.FOV)
        self.camera = self.root.attach_new_node(p3.Camera("", self.lens))
        self.buffer.make_display_region().camera = self.camera
        self.text = self.add_hud() if world.hud else None

    def open_buffer(self, srgb):
        pipe = p3.GraphicsPipeSelection.get_global_ptr().make_default_pipe()
        wanted = p3.FrameBufferProperties()
        wanted.set_rgba_bits(8, 8, 8, 8)
        wanted.rgb_color, wanted.depth_bits = True, 24
        flags = p3.GraphicsPipe.BF_refuse_window
        host = self.engine.make_output(pipe, "", 0, wanted, p3.WindowProperties.size(8, 8), flags)
        self.engine.open_windows()
        host.active = False
        wanted.srgb_color = srgb
        window = p3.WindowProperties.size(*self.size)
        return self.engine.make_output(pipe, "", -1, wanted, window, flags, host.get_gsg(), host)

    def add_lights(self):
        """Panda3D's own. Returns the sun's NodePath."""
        sky, sun = p3.AmbientLight(""), p3.DirectionalLight("")
        sky.color, sun.color = (*[view.AMBIENT] * 3, 1), (*[view.INTENSITY] * 3, 1)
        for light in (sky, sun):
            self.root.set_light(path := self.root.attach_new_node(light))
        path.look_at(p3.Point3(view.SUN), p3.Vec3(0, 1, 0))
        self.root.set_attrib(p3.RescaleNormalAttrib.make_default())
        return path

    def add_tiles(self, nodes):
        """Have Panda3D cull these by their boxes and draw them near to far."""
        bins = p3.CullBinManager.get_global_ptr()
        bins.set_bin_type("opaque", bins.BT_front_to_back)
        for node in nodes:
            node.modify_geom(0).bounds_type = p3.BoundingVolume.BT_box
            node.set_bounds_type(p3.BoundingVolume.BT_box)
            self.root.attach_new_node(node)

    def add_hud(self):
        overlay = p3.NodePath("overlay")
        overlay.set_depth_test(False)
        overlay.set_bin("unsorted", 0)
        lens = p3.OrthographicLens()
        lens.set_film_size(*self.size)
        lens.set_film_offset(self.size[0] / 2, -self.size[1] / 2)
        lens.set_near_far(-1, 1)
        region = self.buffer.make_display_region()
        region.sort, region.camera = 1, overlay.attach_new_node(p3.Camera("", lens))
        panel = p3.CardMaker("")
        panel.set_frame(0, view.HUD_SIZE[0], -view.HUD_SIZE[1], 0)
        overlay.attach_new_node(panel.generate()).set_color(0, 0, 0, 1)
        text = p3.TextNode("")
        label = overlay.attach_new_node(text)
        label.set_scale(view.HUD_TEXT_SIZE)
        label.set_pos(view.HUD_MARGIN, -view.HUD_MARGIN - view.HUD_TEXT_SIZE, 0)
        return text

    def draw(self, index):
        camera = self.world.view(index)
        self.lens.set_near_far(camera.near, camera.far)
        self.camera.set_pos(camera.eye)
        self.camera.look_at(p3.Point3(camera.target), p3.Vec3(0, 1, 0))
        if self.text:
            self.text.text = "\n".join(view.hud_lines(index))
        counters = self.update(index)
        self.engine.render_frame()
        p3.TransformState.garbage_collect()  # as ShowBase does in each frame
        p3.RenderState.garbage_collect()
        return counters

    def picture(self):
        pixels = np.frombuffer(self.texture.get_ram_image_as("RGB"), np.uint8)
        return pixels.reshape(self.size[1], self.size[0], 3)[::-1]


class Natural(Panda):
    """A node per object, under Panda3D's own lights."""

    def __init__(self, world, size):
        super().__init__(world, size, srgb=True)
        self.add_lights()
        models = [p3.NodePath(geom_node(shape)) for shape in world.shapes]
        self.objects = []
        for which, position, yaw, scale in world.placements():
            placed = models[which].copy_to(self.root)
            placed.set_pos_hpr_scale(position, (math.degrees(yaw), 0, 0), (scale,) * 3)
            self.objects.append(placed)

    def update(self, index):
        if self.world.moves is not None:
            positions = self.world.positions_at(index).tolist()
            for placed, (x, y, z) in zip(self.objects, positions, strict=True):
                placed.set_pos(x, y, z)
        return {}


class Expert(Panda):
    """Merged tiles that Panda3D culls and sorts by their boxes, or one instanced Geom."""

    def __init__(self, world, size):
        super().__init__(world, size, srgb=False)
        self.root.set_shader(
            shader_of(glsl.vertex(glsl.placement_of(world), INPUTS), glsl.FRAGMENT)
        )
        if not world.is_crowd:
            self.add_tiles(merged_tiles(world, geom_node)[1])
            return
        self.crowd = Crowd(world)
        names = ["offset", "turn"] if self.crowd.is_turned else ["offset"]
        self.node = instanced_node(self.crowd.shape, names)
        self.instanced = self.root.attach_new_node(self.node)

    def update(self, index):
        if not self.world.is_crowd:
            return {}
        records = self.crowd.at(index, self.size)
        refill(self.node, 1, records)
        self.instanced.set_instance_count(len(records))
        return {"draw_calls": 1, "uploaded_bytes": records.nbytes}
