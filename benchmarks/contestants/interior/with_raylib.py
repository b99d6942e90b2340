"""raylib. It has neither lights nor shadows of its own, so both variants bring shaders."""

import math
from functools import cache

import numpy as np
import raylib as rl
from OpenGL import GL
from raylib import ffi

from benchmarks.contestants.glsl import ENCODE
from benchmarks.contestants.interior import gl_textures, glsl, merging
from benchmarks.contestants.interior.gl_textures import LAYERS_UNIT, SHADOWS_UNIT
from benchmarks.contestants.with_raylib import Raylib, forget_vertices, load_shader, owned, upload
from benchmarks.scenes import view
from benchmarks.scenes.building import Part, placed

# raylib's vertex colours are bytes, so the expert's travel as tangents.
INPUTS = ("vertexPosition", "vertexNormal", "vertexTexCoord", "vertexTangent", "mvp")
PART_VERTEX = f"""
in vec3 vertexPosition; in vec3 vertexNormal; in vec2 vertexTexCoord; in vec4 vertexColor;
uniform mat4 mvp, matModel, sun;
uniform vec4 colDiffuse;
out vec4 shade; out vec2 uv; out vec3 shadow;
void main() {{
    vec3 normal = mat3(matModel) * vertexNormal;
    shade.rgb = vertexColor.rgb * pow((colDiffuse.rgb + 0.055) / 1.055, vec3(2.4));
    shade.a = {view.INTENSITY} * max(-dot(normal, vec3{view.SUN}), 0.0);
    uv = vertexTexCoord;
    vec4 lifted = matModel * vec4(vertexPosition + {merging.SHADOW_OFFSET} * vertexNormal, 1.0);
    shadow = 0.5 + 0.5 * (sun * lifted).xyz;
    gl_Position = mvp * vec4(vertexPosition, 1.0);
}}
"""
PART_FRAGMENT = f"""
uniform sampler2D texture0, shadows;
in vec4 shade; in vec2 uv; in vec3 shadow;
out vec4 pixel;
{ENCODE}
void main() {{
    float lit = 0.0;
    for (int tap = 0; tap < 4; tap++) {{
        vec2 at = shadow.xy + (vec2(tap & 1, tap >> 1) - 0.5) / {merging.SHADOW_SIDE}.0;
        lit += 0.25 * step(min(shadow.z, 1.0), texture(shadows, clamp(at, 0.001, 0.999)).r);
    }}
    vec3 albedo = texture(texture0, uv).rgb * shade.rgb;
    pixel = vec4(encode(albedo * ({view.AMBIENT} + shade.a * lit)), 1.0);
}}
"""


def look_from_the_sun(light):
    rl.rlSetMatrixProjection(light.ravel().tolist())
    rl.rlSetMatrixModelview(rl.MatrixIdentity())
    rl.rlEnableDepthTest()


def set_sampler(shader, name, unit):
    location = rl.GetShaderLocation(shader, name)
    rl.SetShaderValue(shader, location, ffi.new("int *", unit), rl.SHADER_UNIFORM_INT)


def texture_of(pixels):
    layout = rl.PIXELFORMAT_UNCOMPRESSED_R8G8B8A8
    image = ffi.from_buffer(pixels), *pixels.shape[1::-1], 1, layout
    texture = ffi.new("Texture *", rl.LoadTextureFromImage(image))
    # raylib has no sRGB formats, without which its smaller copies would differ from the others'.
    rl.rlEnableTexture(texture.id)
    size, layout = image[1:3], (GL.GL_RGBA, GL.GL_UNSIGNED_BYTE)
    GL.glTexImage2D(GL.GL_TEXTURE_2D, 0, GL.GL_SRGB8_ALPHA8, *size, 0, *layout, pixels)
    rl.GenTextureMipmaps(texture)
    rl.SetTextureFilter(texture[0], rl.TEXTURE_FILTER_TRILINEAR)
    return texture


class Natural(Raylib):
    """A DrawModelEx for each model, into the shadow map and then the picture, in every frame."""

    def __init__(self, world, size):
        super().__init__(world, size, PART_VERTEX, PART_FRAGMENT)
        textures = [texture_of(pixels) for pixels in world.textures]
        self.materials = ffi.new("Material[]", [rl.LoadMaterialDefault() for _ in world.materials])
        for material, (color, texture) in zip(self.materials, world.materials, strict=True):
            material.shader = self.shader
            material.maps[0].color = (*(round(255 * channel) for channel in color), 255)
            if texture is not None:
                material.maps[0].texture = textures[texture][0]
        mesh_of, self.alive = cache(lambda surface: upload(surface.shape, surface.uvs)), []

        @cache
        def model_of(group):
            parts = [child.node for child in group.children if isinstance(child.node, Part)]
            meshes = ffi.new("Mesh[]", [mesh_of(part.surface) for part in parts])
            numbers = ffi.new("int[]", [part.material for part in parts])
            self.alive += meshes, numbers
            fields = {"transform": rl.MatrixIdentity(), "meshCount": len(parts), "meshes": meshes}
            fields |= {"materials": self.materials, "meshMaterial": numbers}
            return ffi.new("Model *", fields)[0]

        def models(*placement):
            for child in placed(*placement, down_to="model"):
                if not isinstance(child.node, Part):
                    yield model_of(child.node), child.position, math.degrees(child.yaw)
                    yield from models(*child)

        self.building = list(models(world.building))
        self.ground = [(model_of(world.ground), (0, 0, 0), 0)]
        self.light, side = merging.sun_matrix(world), merging.SHADOW_SIDE
        frame, self.depth = rl.rlLoadFramebuffer(), rl.rlLoadTextureDepth(side, side, False)
        kind = rl.RL_ATTACHMENT_DEPTH, rl.RL_ATTACHMENT_TEXTURE2D
        rl.rlFramebufferAttach(frame, self.depth, *kind, 0)
        self.shadow_map = {"id": frame, "texture": {"width": side, "height": side}}
        location = rl.GetShaderLocation(self.shader, b"sun")
        rl.SetShaderValueMatrix(self.shader, location, self.light.ravel().tolist())
        set_sampler(self.shader, b"shadows", SHADOWS_UNIT)

    def draw_models(self, models, shadows):
        rl.rlActiveTextureSlot(SHADOWS_UNIT)
        rl.rlEnableTexture(shadows)
        rl.rlActiveTextureSlot(0)
        up, one = (ffi.new("Vector3 *", vector)[0] for vector in ((0, 1, 0), (1, 1, 1)))
        white = ffi.new("Color *", rl.WHITE)[0]
        for model, position, degrees in models:
            rl.DrawModelEx(model, position, up, degrees, one, white)

    def draw(self, index):
        rl.BeginTextureMode(ffi.new("RenderTexture *", self.shadow_map)[0])
        rl.ClearBackground(rl.WHITE)
        look_from_the_sun(self.light)
        self.draw_models(self.building, 0)
        rl.EndTextureMode()
        return super().draw(index)

    def draw_objects(self, index):
        self.draw_models(self.building + self.ground, self.depth)
        return {}


def upload_merged(merged):
    mesh = ffi.new("Mesh *")
    mesh.vertexCount, mesh.triangleCount = map(len, merged)
    fields = "vertices", "normals", "texcoords", "tangents"
    for field, name in zip(fields, merging.VERTEX.names, strict=True):
        setattr(mesh, field, owned(np.ascontiguousarray(merged.vertices[name]), "float *"))
    mesh.indices = owned(merged.triangles, "unsigned short *")
    rl.UploadMesh(mesh, False)
    return forget_vertices(mesh[0])


class Expert(Raylib):
    """A DrawMesh for each merged room. rlgl lacks texture arrays and shadow samplers, so those are
    made once in plain OpenGL."""

    def __init__(self, world, size):
        light = merging.sun_matrix(world)
        super().__init__(world, size, glsl.vertex(light, INPUTS), glsl.FRAGMENT)
        self.tiles, self.meshes = merging.merged_rooms(world, upload_merged)
        self.material = rl.LoadMaterialDefault()
        self.material.shader = load_shader(glsl.casting(INPUTS), glsl.DEPTH_ONLY)
        gl_textures.bind_layers(world)
        with gl_textures.bind_shadow_map():
            look_from_the_sun(light)
            self.draw_tiles(range(len(self.meshes) - 1))
        self.material.shader = self.shader
        set_sampler(self.shader, b"layers", LAYERS_UNIT)
        set_sampler(self.shader, b"shadows", SHADOWS_UNIT)

    def draw_tiles(self, tiles):
        identity = rl.MatrixIdentity()
        for tile in tiles:
            rl.DrawMesh(self.meshes[tile], self.material, identity)

    def draw_objects(self, index):
        self.draw_tiles(seen := self.tiles.visible(self.world.view(index), self.size))
        return {"draw_calls": len(seen), "uploaded_bytes": 0}
