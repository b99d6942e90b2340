"""Panda3D on its headless EGL pipe."""

import math
from functools import cache

import numpy as np
from panda3d import core as p3

from benchmarks.contestants.interior import glsl, merging
from benchmarks.contestants.with_panda3d import Panda, node_of, shader_of
from benchmarks.scenes import view
from benchmarks.scenes.building import Child, Part
from benchmarks.scenes.materials import SIDE

INPUTS = (
    "p3d_Vertex",
    "p3d_Normal",
    "p3d_MultiTexCoord0",
    "p3d_Color",
    "p3d_ModelViewProjectionMatrix",
)
SHADOW_SIZE = merging.SHADOW_SIDE, merging.SHADOW_SIDE
# The shader generator writes Cg, whose shadows Mesa cannot load. This reads the same state.
LIGHT = """
uniform struct {
    vec4 color, position;
    sampler2DShadow shadowMap;
    mat4 shadowViewMatrix;
} p3d_LightSource[1];
"""
PART_VERTEX = f"""{LIGHT}
in vec4 p3d_Vertex; in vec3 p3d_Normal; in vec2 p3d_MultiTexCoord0; in vec4 p3d_Color;
uniform mat4 p3d_ModelViewProjectionMatrix, p3d_ModelViewMatrix;
uniform mat3 p3d_NormalMatrix;
uniform vec4 p3d_ColorScale;
out vec4 shade; out vec2 uv; out vec4 shadow;
void main() {{
    vec3 normal = p3d_NormalMatrix * p3d_Normal;
    shade.rgb = p3d_Color.rgb * p3d_ColorScale.rgb;
    shade.a = max(dot(normal, normalize(p3d_LightSource[0].position.xyz)), 0.0);
    uv = p3d_MultiTexCoord0;
    vec4 lifted = p3d_ModelViewMatrix * p3d_Vertex + vec4({merging.SHADOW_OFFSET} * normal, 0.0);
    shadow = p3d_LightSource[0].shadowViewMatrix * lifted;
    gl_Position = p3d_ModelViewProjectionMatrix * p3d_Vertex;
}}
"""
PART_FRAGMENT = f"""{LIGHT}
uniform struct {{ vec4 ambient; }} p3d_LightModel;
uniform sampler2D p3d_Texture0;
in vec4 shade; in vec2 uv; in vec4 shadow;
out vec4 pixel;
void main() {{
    float sun = shade.a * textureProj(p3d_LightSource[0].shadowMap, shadow);
    vec3 light = p3d_LightModel.ambient.rgb + sun * p3d_LightSource[0].color.rgb;
    pixel = vec4(texture(p3d_Texture0, uv).rgb * shade.rgb * light, 1.0);
}}
"""


def vertex_format():
    array = p3.GeomVertexArrayFormat()
    for name, width, contents in (
        ("vertex", 3, p3.Geom.C_point),
        ("normal", 3, p3.Geom.C_normal),
        ("texcoord", 2, p3.Geom.C_texcoord),
        ("color", 4, p3.Geom.C_color),
    ):
        array.add_column(name, width, p3.Geom.NT_float32, contents)
    return p3.GeomVertexFormat.register_format(array)


def texture_of(pixels):
    """An (H, W, 4) image, or an (N, H, W, 4) array of them."""
    texture, layout = p3.Texture(), (p3.Texture.T_unsigned_byte, p3.Texture.F_srgb_alpha)
    if pixels.ndim == 3:
        texture.setup_2d_texture(SIDE, SIDE, *layout)
    else:
        texture.setup_2d_texture_array(SIDE, SIDE, len(pixels), *layout)
    texture.set_ram_image(np.ascontiguousarray(pixels[..., [2, 1, 0, 3]]))
    texture.minfilter = p3.SamplerState.FT_linear_mipmap_linear
    texture.magfilter = p3.SamplerState.FT_linear
    return texture


def fit_to_the_building(lens, world):
    """For a camera at the origin that looks along the sun's rays."""
    _, low, high = merging.sun_box(world)
    lens.set_film_size(*(high - low)[:2])
    lens.set_film_offset(*(high + low)[:2] / 2)
    lens.set_near_far(-high[2], -low[2])


class Natural(Panda):
    """A NodePath for each group and part, with Panda3D's own lights and shadow map."""

    def __init__(self, world, size):
        super().__init__(world, size, srgb=True)
        sun = self.add_lights().node()
        sun.set_shadow_caster(True, *SHADOW_SIZE)
        fit_to_the_building(sun.get_lens(), world)
        self.root.set_shader(shader_of(PART_VERTEX, PART_FRAGMENT))
        # By default a light draws back faces, which lets the sun in where walls meet the floor.
        casting = p3.NodePath("")
        casting.set_shader(shader_of(glsl.casting(INPUTS), glsl.DEPTH_ONLY), 1)
        sun.initial_state = casting.get_state()
        textures, white = list(map(texture_of, world.textures)), np.ones((1, 4), np.float32)

        @cache
        def node_for(surface):
            return node_of(*merging.merge([Child(Part(surface, 0))], white), vertex_format())

        @cache
        def build(node):
            if isinstance(node, Part):
                color, texture = world.materials[node.material]
                path = p3.NodePath(node_for(node.surface).make_copy())
                path.set_color_scale(*view.to_linear(color), 1)
                if texture is not None:
                    path.set_texture(textures[texture])
                return path
            path = p3.NodePath(node.kind)
            for child, position, yaw in node.children:
                build(child).copy_to(path).set_pos_hpr(position, (math.degrees(yaw), 0, 0))
            return path

        for group in (world.building, world.ground):
            build(group).reparent_to(self.root)
        self.engine.render_frame()  # a light has no shadow map until a frame has asked for it

    def update(self, index):
        return {}


class Expert(Panda):
    """A GeomNode for each merged room, a texture array, and a depth texture that is drawn once."""

    def __init__(self, world, size):
        super().__init__(world, size, srgb=False)
        layout, light = vertex_format(), merging.sun_matrix(world)
        *rooms, ground = merging.merged_rooms(world, lambda merged: node_of(*merged, layout))[1]
        self.add_tiles(rooms)
        shadows = self.draw_shadow_map()
        self.add_tiles([ground])
        self.root.set_shader(shader_of(glsl.vertex(light, INPUTS), glsl.FRAGMENT))
        layers = texture_of(merging.texture_layers(world))
        layers.keep_ram_image = False
        self.root.set_shader_inputs(layers=layers, shadows=shadows)

    def draw_shadow_map(self):
        wanted, texture = p3.FrameBufferProperties(), p3.Texture()
        wanted.depth_bits = 16
        window, flags = p3.WindowProperties.size(*SHADOW_SIZE), p3.GraphicsPipe.BF_refuse_window
        host = self.buffer.get_host()
        buffer = self.engine.make_output(host.pipe, "", -2, wanted, window, flags, host.gsg, host)
        buffer.add_render_texture(texture, buffer.RTM_bind_or_copy, buffer.RTP_depth)
        buffer.set_clear_depth_active(True)
        fit_to_the_building(lens := p3.OrthographicLens(), self.world)
        sun = self.root.attach_new_node(p3.Camera("", lens))
        sun.look_at(p3.Point3(view.SUN), p3.Vec3(0, 1, 0))
        buffer.make_display_region().camera = sun
        self.root.set_shader(shader_of(glsl.casting(INPUTS), glsl.DEPTH_ONLY))
        self.buffer.active = False
        self.engine.render_frame()
        buffer.active, self.buffer.active = False, True
        texture.minfilter = texture.magfilter = p3.SamplerState.FT_shadow
        texture.wrap_u = texture.wrap_v = p3.SamplerState.WM_clamp
        return texture

    def update(self, index):
        return {}
