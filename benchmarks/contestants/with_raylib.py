"""raylib, through its raw cffi binding, which is faster than `pyray`. It needs a display."""

import math

import numpy as np
import raylib as rl
from raylib import ffi

from benchmarks.contestants import Contestant, glsl
from benchmarks.contestants.tiling import Crowd, merged_tiles
from benchmarks.scenes import view

INPUTS = ("vertexPosition", "vertexNormal", "vertexColor", "mvp")
SKY = (*(round(channel * 255) for channel in view.BACKGROUND), 255)
GL_FLOAT = 0x1406


def owned(array, kind):
    """A copy in raylib's memory, as its own loaders and generators make."""
    memory = rl.MemAlloc(array.nbytes)
    ffi.memmove(memory, array, array.nbytes)
    return ffi.cast(kind, memory)


def upload(shape, uvs=None):
    mesh = ffi.new("Mesh *")
    if uvs is not None:
        mesh.texcoords = owned(uvs, "float *")
    mesh.vertexCount, mesh.triangleCount = len(shape.positions), len(shape.triangles)
    mesh.vertices = owned(shape.positions, "float *")
    mesh.normals = owned(shape.normals, "float *")
    mesh.colors = owned(view.linear_bytes(shape.colors), "unsigned char *")
    mesh.indices = owned(shape.triangles.astype(np.uint16), "unsigned short *")
    rl.UploadMesh(mesh, False)
    return mesh[0]


def forget_vertices(mesh):
    """Keep only the indices, which DrawMesh looks for."""
    for field in ("vertices", "normals", "colors", "texcoords", "tangents"):
        rl.MemFree(getattr(mesh, field))
        setattr(mesh, field, ffi.NULL)
    return mesh


def load_shader(*sources):
    return rl.LoadShaderFromMemory(*(f"#version 330\n{source}".encode() for source in sources))


def add_instances(mesh, shader, names, capacity):
    """Give a mesh a buffer of instances, each with a vec3 for every name, and return it."""
    rl.rlEnableVertexArray(mesh.vaoId)
    buffer = rl.rlLoadVertexBuffer(ffi.NULL, capacity * 12 * len(names), True)
    for place, name in enumerate(names):
        location = rl.GetShaderLocationAttrib(shader, name.encode())
        rl.rlEnableVertexAttribute(location)
        rl.rlSetVertexAttribute(location, 3, GL_FLOAT, False, 12 * len(names), 12 * place)
        rl.rlSetVertexAttributeDivisor(location, 1)
    rl.rlDisableVertexArray()
    return buffer


def enable(shader):
    rl.rlEnableShader(shader.id)
    matrix = rl.MatrixMultiply(rl.rlGetMatrixModelview(), rl.rlGetMatrixProjection())
    rl.rlSetUniformMatrix(shader.locs[rl.SHADER_LOC_MATRIX_MVP], matrix)


def draw_instances(mesh, buffer, records):
    rl.rlUpdateVertexBuffer(buffer, ffi.from_buffer(records), records.nbytes, 0)
    rl.rlEnableVertexArray(mesh.vaoId)
    rl.rlDrawVertexArrayElementsInstanced(0, mesh.triangleCount * 3, ffi.NULL, len(records))
    rl.rlDisableVertexArray()


class Raylib(Contestant):
    def __init__(self, world, size, vertex, fragment=glsl.FRAGMENT):
        self.world, self.size = world, size
        rl.SetTraceLogLevel(rl.LOG_WARNING)
        rl.SetConfigFlags(rl.FLAG_WINDOW_HIDDEN)
        rl.InitWindow(64, 64, b"benchmark")
        self.target = rl.LoadRenderTexture(*size)
        # raylib has no lighting of its own, so both variants bring a shader.
        self.shader = load_shader(vertex, fragment)
        self.image = None

    def draw(self, index):
        camera = self.world.view(index)
        rl.BeginTextureMode(self.target)
        rl.ClearBackground(SKY)
        rl.rlSetClipPlanes(camera.near, camera.far)
        rl.BeginMode3D((camera.eye, camera.target, (0, 1, 0), view.FOV, rl.CAMERA_PERSPECTIVE))
        counters = self.draw_objects(index)
        rl.EndMode3D()
        if self.world.hud:
            rl.DrawRectangle(0, 0, *view.HUD_SIZE, rl.BLACK)
            for row, line in enumerate(view.hud_lines(index)):
                top = view.HUD_MARGIN + row * view.HUD_LINE_HEIGHT
                rl.DrawText(line.encode(), view.HUD_MARGIN, top, view.HUD_TEXT_SIZE, rl.WHITE)
            counters = {}  # rlgl does not say how it batched these
        rl.EndTextureMode()
        if self.image is not None:
            rl.UnloadImage(self.image)
        self.image = rl.LoadImageFromTexture(self.target.texture)
        return counters

    def picture(self):
        width, height = self.size
        pixels = np.frombuffer(ffi.buffer(self.image.data, width * height * 4), np.uint8)
        return pixels.reshape(height, width, 4)[::-1, :, :3].copy()


class Natural(Raylib):
    """A Model per mesh and a DrawModel per object."""

    def __init__(self, world, size):
        super().__init__(world, size, glsl.vertex("object", INPUTS))
        models = [rl.LoadModelFromMesh(upload(shape)) for shape in world.shapes]
        for model in models:
            model.materials[0].shader = self.shader
        self.white, self.up = ffi.new("Color *", rl.WHITE)[0], ffi.new("Vector3 *", (0, 1, 0))[0]
        self.objects = [
            (models[which], position, math.degrees(yaw), (scale,) * 3)
            for which, position, yaw, scale in world.placements()
        ]

    def draw_objects(self, index):
        white, up = self.white, self.up
        if self.world.moves is not None:
            model = self.objects[0][0]
            for position in self.world.positions_at(index).tolist():
                rl.DrawModel(model, position, 1.0, white)
        elif self.world.yaws is None:
            for model, position, _, _ in self.objects:
                rl.DrawModel(model, position, 1.0, white)
        else:
            for model, position, degrees, scale in self.objects:
                rl.DrawModelEx(model, position, up, degrees, scale, white)
        return {"draw_calls": len(self.objects)}


class Expert(Raylib):
    """Merged tiles through DrawMesh. Instances go through rlgl, since DrawMeshInstanced makes a
    new buffer of whole matrices in each call."""

    def __init__(self, world, size):
        super().__init__(world, size, glsl.vertex(glsl.placement_of(world), INPUTS))
        if not world.is_crowd:
            self.material = rl.LoadMaterialDefault()
            self.material.shader = self.shader
            self.tiles, self.meshes = merged_tiles(world, lambda s: forget_vertices(upload(s)))
            return
        self.crowd = Crowd(world)
        self.mesh = upload(self.crowd.shape)
        names = ["offset", "turn"] if self.crowd.is_turned else ["offset"]
        self.buffer = add_instances(self.mesh, self.shader, names, self.crowd.capacity)

    def draw_objects(self, index):
        if not self.world.is_crowd:
            seen = self.tiles.visible(self.world.view(index), self.size)
            identity = rl.MatrixIdentity()
            for tile in seen:
                rl.DrawMesh(self.meshes[tile], self.material, identity)
            return {"draw_calls": len(seen), "uploaded_bytes": 0}
        records = self.crowd.at(index, self.size)
        enable(self.shader)
        draw_instances(self.mesh, self.buffer, records)
        return {"draw_calls": 1, "uploaded_bytes": records.nbytes}
