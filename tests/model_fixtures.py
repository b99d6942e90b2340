"""Writers of small model files, so that tests need no outside data."""

import base64
import io
import json
import struct
from pathlib import Path

import numpy as np

import stillmesh as sm

_COMPONENTS = {"i1": 5120, "u1": 5121, "i2": 5122, "u2": 5123, "u4": 5125, "f4": 5126}
_TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}
TRIANGLE = [[0, 0, 0], [1, 0, 0], [0, 1, 0]]
SQUARE = [[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]]


def png_bytes(pixels):
    from PIL import Image

    stream = io.BytesIO()
    Image.fromarray(np.asarray(pixels, np.uint8)).save(stream, "PNG")
    return stream.getvalue()


def placement(position=(0, 0, 0), scale=1):
    """A 4x4 matrix."""
    matrix = np.diag([*np.broadcast_to(scale, 3), 1.0])
    matrix[:3, 3] = position
    return matrix


class Gltf:
    """A glTF document under construction. `json` may be changed freely before it is written."""

    def __init__(self):
        self.json = {"asset": {"version": "2.0"}, "scenes": [{"nodes": []}]}
        self.binary = bytearray()

    def add(self, table, **fields):
        self.json.setdefault(table, []).append(fields)
        return len(self.json[table]) - 1

    def view(self, data, **fields):
        offset = len(self.binary)
        self.binary += data + bytes(-len(data) % 4)
        return self.add("bufferViews", buffer=0, byteOffset=offset, byteLength=len(data), **fields)

    def accessor(self, values, dtype="f4", **fields):
        array = np.asarray(values, dtype)
        array = array.reshape(len(array), -1)
        return self.add(
            "accessors",
            bufferView=self.view(array.tobytes()),
            componentType=_COMPONENTS[dtype],
            count=len(array),
            type=_TYPES[array.shape[1]],
            min=array.min(axis=0).tolist(),
            max=array.max(axis=0).tolist(),
            **fields,
        )

    def primitive(self, positions=TRIANGLE, indices=None, **fields):
        """Names in capitals are attributes: arrays, or the numbers of accessors."""
        given = {"POSITION": positions, **{n: fields.pop(n) for n in list(fields) if n.isupper()}}
        fields["attributes"] = {
            name: values
            if isinstance(values, int)
            else self.accessor(values, "u2" if name.startswith("JOINTS") else "f4")
            for name, values in given.items()
        }
        if indices is not None:
            fields["indices"] = self.accessor(np.ravel(indices), "u4")
        return fields

    def mesh(self, positions=TRIANGLE, indices=None, **fields):
        return self.add("meshes", primitives=[self.primitive(positions, indices, **fields)])

    def node(self, parent=None, **fields):
        index = self.add("nodes", **fields)
        if parent is None:
            self.json["scenes"][0]["nodes"].append(index)
        else:
            self.json["nodes"][parent].setdefault("children", []).append(index)
        return index

    def texture(self, pixels, **fields):
        image = self.add("images", bufferView=self.view(png_bytes(pixels)), mimeType="image/png")
        return self.add("textures", source=image, **fields)

    def animation(self, name, *channels):
        """Each channel is (node, path, times, values), and perhaps an interpolation."""
        clip = {"name": name, "channels": [], "samplers": []}
        for node, path, times, values, *interpolation in channels:
            target = {"node": node, "path": path}
            clip["channels"].append({"sampler": len(clip["samplers"]), "target": target})
            clip["samplers"].append(
                {
                    "input": self.accessor(times),
                    "output": self.accessor(values),
                    "interpolation": (*interpolation, "LINEAR")[0],
                }
            )
        return self.add("animations", **clip)

    def text(self, uri=None):
        """A .gltf file, whose buffer is embedded unless `uri` says where it will be."""
        uri = (
            uri or "data:application/octet-stream;base64," + base64.b64encode(self.binary).decode()
        )
        buffers = [{"uri": uri, "byteLength": len(self.binary)}]
        return json.dumps({"buffers": buffers, **self.json}).encode()

    def glb(self):
        text = json.dumps({"buffers": [{"byteLength": len(self.binary)}], **self.json}).encode()
        text += b" " * (-len(text) % 4)
        body = struct.pack("<I4s", len(text), b"JSON") + text
        body += struct.pack("<I4s", len(self.binary), b"BIN") + self.binary
        return struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body

    def load(self):
        return sm.load(io.BytesIO(self.glb()))


def write_robot(path):
    """Write a GLB robot, 1.9 tall, that stands on the origin and faces +Z. Returns the path.

    Its arms are skinned and the rest is rigid. It has the clips "Walk" (1 s) and "Wave" (2 s), and
    nodes that include "Head", "Torso", "ArmL" and "LegR".
    """
    gltf = Gltf()

    def material(name, color, roughness, **fields):
        pbr = {"baseColorFactor": [*color, 1], "metallicFactor": 0, "roughnessFactor": roughness}
        return gltf.add("materials", name=name, pbrMetallicRoughness=pbr, **fields)

    paint = material("Paint", (0.9, 0.3, 0.03), 0.5)
    shell = material("Shell", (0.75, 0.78, 0.8), 0.6)
    rubber = material("Rubber", (0.03, 0.035, 0.05), 0.9)
    glow = material("Glow", (0.02, 0.3, 0.4), 0.4, emissiveFactor=[0.05, 0.7, 0.9])

    def piece(shape, at, look, stretch=(1, 1, 1), **fields):
        normals = shape.normals / stretch
        normals /= np.linalg.norm(normals, axis=1, keepdims=True)
        points = shape.positions * stretch + at
        return gltf.primitive(points, shape.indices, NORMAL=normals, material=look, **fields)

    def mesh(*pieces):
        return gltf.add("meshes", primitives=list(pieces))

    ball, box = sm.Mesh.sphere(segments=12), sm.Mesh.box()
    trunk = mesh(
        piece(box, (0, 0.33, 0), paint, (0.6, 0.5, 0.38)),
        piece(box, (0, 0.04, 0), rubber, (0.44, 0.14, 0.28)),
        piece(box, (0, 0.34, 0.19), shell, (0.34, 0.26, 0.04)),
        piece(ball, (0, 0.34, 0.21), glow, (0.07, 0.07, 0.025)),
        piece(sm.Mesh.cylinder(0.08, 0.1, segments=12), (0, 0.61, 0), rubber),
    )
    skull = mesh(
        piece(box, (0, 0.17, 0), shell, (0.48, 0.34, 0.38)),
        piece(box, (0, 0.18, 0.19), rubber, (0.38, 0.18, 0.03)),
        *(piece(ball, (x, 0.18, 0.205), glow, (0.045, 0.055, 0.015)) for x in (-0.09, 0.09)),
        *(piece(ball, (x, 0.17, 0), paint, (0.05, 0.09, 0.09)) for x in (-0.24, 0.24)),
        piece(sm.Mesh.cylinder(0.012, 0.14, segments=6), (0, 0.4, 0), rubber),
        piece(ball, (0, 0.48, 0), paint, (0.04, 0.04, 0.04)),
    )
    limb = mesh(
        piece(sm.Mesh.capsule(0.085, 0.5, segments=12), (0, -0.31, 0), shell),
        piece(box, (0, -0.67, 0.05), paint, (0.21, 0.14, 0.34)),
    )
    root = gltf.node(name="Robot")
    torso = gltf.node(root, name="Torso", mesh=trunk, translation=[0, 0.74, 0])
    head = gltf.node(torso, name="Head", mesh=skull, translation=[0, 0.64, 0])
    legs, arms, elbows = [], [], []
    for side, x in (("L", 1), ("R", -1)):
        legs.append(gltf.node(root, name=f"Leg{side}", mesh=limb, translation=[0.14 * x, 0.74, 0]))
        arms.append(gltf.node(torso, name=f"Arm{side}", translation=[0.38 * x, 0.5, 0]))
        elbows.append(gltf.node(arms[-1], name=f"Elbow{side}", translation=[0, -0.27, 0]))

    # Each arm is a stack of rings, whose weight passes from the shoulder to the elbow.
    sleeves = []
    for number, x in enumerate((0.38, -0.38)):
        rings = [
            (sm.Mesh.cylinder(0.055, 0.08, segments=10), 1.2 - 0.08 * n, rubber) for n in range(6)
        ]
        knobs = [(sm.Mesh.sphere(0.1, segments=12), y, shell) for y in (1.24, 0.71)]
        for look in (rubber, shell):
            shapes = [(shape, y) for shape, y, own in rings + knobs if own == look]
            points = np.concatenate([np.add(shape.positions, (x, y, 0)) for shape, y in shapes])
            size = len(shapes[0][0].positions)
            lower = np.clip((1.07 - points[:, 1]) / 0.2, 0, 1)
            sleeves.append(
                gltf.primitive(
                    points,
                    [shape.indices + size * n for n, (shape, _) in enumerate(shapes)],
                    NORMAL=np.concatenate([shape.normals for shape, _ in shapes]),
                    JOINTS_0=np.tile([number, number + 2, 0, 0], (len(points), 1)),
                    WEIGHTS_0=np.column_stack([1 - lower, lower, 0 * lower, 0 * lower]),
                    material=look,
                )
            )
    binds = [placement((-x, -y, 0)).T for y in (1.24, 0.97) for x in (0.38, -0.38)]
    skin = gltf.add("skins", joints=arms + elbows, inverseBindMatrices=gltf.accessor(binds))
    gltf.node(name="Arms", mesh=mesh(*sleeves), skin=skin)

    beats = np.linspace(0, 1, 17)
    swing, x_axis, y_axis, z_axis = np.sin(2 * np.pi * beats), *np.eye(3)

    def turn(node, axis, degrees, seconds=1):
        return node, "rotation", beats * seconds, sm.rotation(axis, degrees)

    gltf.animation(
        "Walk",
        (root, "translation", beats, np.outer(-0.04 * swing**2, y_axis)),
        turn(head, y_axis, 10 * swing),
        *(turn(leg, x_axis, 30 * s * swing) for leg, s in zip(legs, (1, -1), strict=True)),
        *(turn(arm, x_axis, 35 * s * swing) for arm, s in zip(arms, (-1, 1), strict=True)),
        *(turn(e, x_axis, 20 * s * swing - 35) for e, s in zip(elbows, (-1, 1), strict=True)),
    )
    gltf.animation(
        "Wave",
        turn(arms[1], z_axis, 0 * swing - 110, 2),
        turn(elbows[1], z_axis, 30 * np.sin(6 * np.pi * beats) - 45, 2),
        turn(head, z_axis, 6 * swing, 2),
    )
    Path(path).write_bytes(gltf.glb())
    return path
