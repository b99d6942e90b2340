"""Sound files that use every feature of their format, and ways to damage them.

The seeded tests and the fuzzer in soak/ both start from these.
"""

import json
import struct
import warnings

import DracoPy
import meshopt
import numpy as np
from model_fixtures import SQUARE, TRIANGLE, Gltf, placement, png_bytes

import stillmesh as sm

QUADRANTS = [[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (255, 255, 0)]]
SQUARE_UVS = [[0, 1], [1, 1], [1, 0], [0, 0]]
SQUARE_INDICES = [[0, 1, 2], [0, 2, 3]]

OBJ = b"""# a house
mtllib house.mtl
o house
v 0 0 0 1 0 0
v 2 0 0 0 1 0
v 2 2 0 0 0 1
v 1 1 0
v 0 2 0
v 0 0 -1.5e0
vt 0 0
vt 1 0
vt 1 1
vn 0 0 1
usemtl wall
f 1/1/1 2/2/1 3/3/1 4/1/1 \\
  5/2/1
s 1
usemtl red roof
f -1 -6 -2
f 1//1 2//1 6//1
f 2/1 3/2 6/3 1/1
l 1 2 3
p 4 5
"""
MTL = b"""newmtl wall
Kd 1 1 1
map_Kd -s 2 2 1 -o 0.5 0 -clamp on brick.png
map_d mask.png
map_Bump -bm 1 brick.png
newmtl red roof
Kd 0.8 0.1 0.1
Ke 0.2 0 0
d 0.5
Pr 0.5
"""
STL = b"""solid wedge
facet normal 0 0 1
  outer loop
    vertex 0 0 0
    vertex 1.5 0 0
    vertex 0 2.5e-1 0
  endloop
endfacet
facet normal 0 0 -1
  outer loop
    vertex 0 0 -1
    vertex 0 1 -1
    vertex 1 0 -1
  endloop
endfacet
endsolid wedge
"""


def binary_stl(triangles, header=b"", attributes=0):
    pairs = zip(triangles, np.broadcast_to(attributes, len(triangles)), strict=True)
    facets = [struct.pack("<12x9fH", *np.ravel(triangle), bits) for triangle, bits in pairs]
    return struct.pack("<80sI", header, len(facets)) + b"".join(facets)


def ply(encoding="ascii", comments=(), **elements):
    """Each element is (properties as the header spells them, rows). A list's value is a list."""
    codes = {"char": "b", "uchar": "B", "ushort": "H", "int": "i", "float": "f", "double": "d"}
    header = ["ply", f"format {encoding} 1.0", *(f"comment {line}" for line in comments)]
    body = b""
    for name, (properties, rows) in elements.items():
        header += [f"element {name} {len(rows)}", *(f"property {p}" for p in properties)]
        for row in rows:
            layout, numbers = ">" if "big" in encoding else "<", []
            for (*kinds, _), value in zip(map(str.split, properties), row, strict=True):
                if kinds[0] == "list":
                    layout += codes[kinds[1]] + codes[kinds[2]] * len(value)
                    numbers += [len(value), *value]
                else:
                    layout += codes[kinds[0]]
                    numbers.append(value)
            line = " ".join(map(str, numbers)).encode() + b"\n"
            body += line if encoding == "ascii" else struct.pack(layout, *numbers)
    return "\n".join([*header, "end_header", ""]).encode() + body


XYZ = ["float x", "float y", "float z"]
RGB = ["uchar red", "uchar green", "uchar blue"]
CORNERS = "list uchar int vertex_indices"


def colored_ply(encoding):
    points = [*SQUARE, [0.5, 0.5, 1.25]]
    vertices = [(*point, 60 * n, 255 - 50 * n, 7) for n, point in enumerate(points)]
    faces = [([0, 1, 4],), ([3, 2, 1, 0],), ([1, 2, 4],)]
    return ply(encoding, vertex=(XYZ + RGB, vertices), face=([CORNERS], faces))


def textured_ply(encoding):
    properties = [CORNERS, "list uchar float texcoord", "int texnumber", *RGB]
    faces = [(face, [0, 0, 1, 0, 1, 1], n, 255, 0, 9) for n, face in enumerate(SQUARE_INDICES)]
    return ply(
        encoding,
        ["TextureFile brick.png", "TextureFile mask.png"],
        vertex=([*XYZ, "float nx", "float ny", "float nz"], [(*p, 0, 0, 1) for p in SQUARE]),
        face=(properties, faces),
        edge=(["int vertex1", "int vertex2"], [(0, 2)]),
    )


def draco_gltf(**options):
    gltf = Gltf()
    points, faces = np.float32(SQUARE), np.uint32(SQUARE_INDICES)
    data = DracoPy.encode(points, faces, tex_coord=np.float64(SQUARE_UVS), **options)
    kinds = {a["attribute_type"]: a["unique_id"] for a in DracoPy.decode(data).attributes}
    packed = {"bufferView": gltf.view(data)}
    packed["attributes"] = {"POSITION": kinds[0], "TEXCOORD_0": kinds[3]}
    position = gltf.add("accessors", componentType=5126, count=4, type="VEC3")
    uvs = gltf.add("accessors", componentType=5126, count=4, type="VEC2")
    extensions = {"KHR_draco_mesh_compression": packed}
    gltf.node(mesh=gltf.mesh(position, TEXCOORD_0=uvs, extensions=extensions))
    gltf.json["extensionsRequired"] = list(extensions)
    return gltf


def meshopt_gltf():
    gltf = Gltf()
    gltf.node(mesh=gltf.mesh(SQUARE, SQUARE_INDICES))
    points = meshopt.encode_filter_exp(np.float32(SQUARE), 16)
    streams = [
        (points, "ATTRIBUTES", "EXPONENTIAL", 12),
        (np.uint32(SQUARE_INDICES).ravel(), "TRIANGLES", "NONE", 4),
    ]
    gltf.binary.clear()
    for view, (array, mode, kind, stride) in zip(gltf.json["bufferViews"], streams, strict=True):
        data = meshopt.encode_gltf_buffer(array, mode)
        packed = {"buffer": 0, "byteOffset": len(gltf.binary), "byteLength": len(data)}
        packed |= {"byteStride": stride, "count": len(array), "mode": mode, "filter": kind}
        view["extensions"] = {"EXT_meshopt_compression": packed}
        gltf.binary += data + bytes(-len(data) % 4)
    gltf.json["extensionsRequired"] = ["EXT_meshopt_compression"]
    return gltf


def static_gltf():
    gltf = Gltf()
    transform = {"KHR_texture_transform": {"offset": [0.5, 0], "rotation": 1, "scale": [2, 2]}}
    texture = gltf.texture(QUADRANTS, sampler=gltf.add("samplers", wrapS=33071, minFilter=9728))
    material = gltf.add(
        "materials",
        pbrMetallicRoughness={"baseColorTexture": {"index": texture, "extensions": transform}},
        emissiveTexture={"index": texture, "texCoord": 1},
        emissiveFactor=[1, 0.5, 0],
        alphaMode="MASK",
    )
    colors = gltf.accessor([[255, 0, 0, 255]] * 4, "u1", normalized=True)
    uvs = {"TEXCOORD_0": SQUARE_UVS, "TEXCOORD_1": SQUARE_UVS, "NORMAL": [[0, 0, 1]] * 4}
    square = gltf.mesh(SQUARE, SQUARE_INDICES, material=material, COLOR_0=colors, **uvs)
    indices = {"bufferView": gltf.view(b"\1"), "componentType": 5121}
    values = {"bufferView": gltf.view(np.float32([2, 0, 0]).tobytes())}
    sparse = gltf.accessor(SQUARE, sparse={"count": 1, "indices": indices, "values": values})
    modes = gltf.add(
        "meshes", primitives=[gltf.primitive(sparse, mode=mode) for mode in (0, 2, 5, 6)]
    )
    instances = {"TRANSLATION": gltf.accessor(TRIANGLE), "SCALE": gltf.accessor([[1, 2, 1]] * 3)}
    root = gltf.node(mesh=modes, matrix=placement((1, 2, 3), 2).T.ravel().tolist())
    gltf.node(root, mesh=square, extensions={"EXT_mesh_gpu_instancing": {"attributes": instances}})
    lens = {"yfov": 0.7, "znear": 0.1, "zfar": 50}
    gltf.node(root, camera=gltf.add("cameras", type="perspective", perspective=lens))
    lens = {"xmag": 1, "ymag": 1, "znear": 0, "zfar": 50}
    gltf.node(root, camera=gltf.add("cameras", type="orthographic", orthographic=lens))
    lights = [{"type": "directional"}, {"type": "point", "range": 9}, {"type": "spot", "spot": {}}]
    gltf.json["extensions"] = {"KHR_lights_punctual": {"lights": lights}}
    for number in range(3):
        gltf.node(translation=[0, 0, 4], extensions={"KHR_lights_punctual": {"light": number}})
    return gltf


def animated_gltf():
    """A square whose top edge follows the node "Tip", and whose first corner morphs to the left."""
    gltf = Gltf()
    base = gltf.node(name="Base")
    tip = gltf.node(base, name="Tip", translation=[0, 1, 0])
    binds = gltf.accessor([np.eye(4), placement((0, -1, 0)).T])
    mesh = gltf.mesh(
        SQUARE,
        SQUARE_INDICES,
        JOINTS_0=[[0, 1, 0, 0]] * 4,
        WEIGHTS_0=[[1, 0, 0, 0]] * 2 + [[0, 1, 0, 0]] * 2,
        targets=[{"POSITION": gltf.accessor([[-1, 0, 0]] + [[0, 0, 0]] * 3)}],
    )
    skin = gltf.add("skins", joints=[base, tip], inverseBindMatrices=binds)
    body = gltf.node(name="Body", mesh=mesh, skin=skin, weights=[0.0])
    gltf.animation("Grow", (tip, "translation", [0, 2], [[0, 1, 0], [0, 3, 0]]))
    gltf.animation("Lean", (body, "weights", [0, 1], [0, 0, 1, 1, 1, 0], "CUBICSPLINE"))
    gltf.animation(
        "Turn",
        (base, "rotation", [0, 1], sm.rotation((0, 0, 1), [0, 90])),
        (base, "scale", [0, 0.75], [[1, 1, 1], [0, 0, 0]], "STEP"),
    )
    return gltf


def sound_files():
    """Seeds by their file name. `write_companions` supplies what they refer to."""
    return {
        "model.glb": [
            g.glb() for g in (static_gltf(), animated_gltf(), meshopt_gltf(), draco_gltf())
        ],
        "model.gltf": [animated_gltf().text()],
        "house.obj": [OBJ],
        "house.mtl": [MTL],
        "model.stl": [
            STL,
            binary_stl([TRIANGLE, TRIANGLE], b"solid"),
            binary_stl([TRIANGLE, TRIANGLE[::-1]], b"COLOR=abcd", [31, 0x8000]),
        ],
        "model.ply": [
            write(encoding)
            for write in (colored_ply, textured_ply)
            for encoding in ("ascii", "binary_little_endian", "binary_big_endian")
        ]
        + [ply(vertex=(XYZ, SQUARE), tristrips=([CORNERS], [([0, 1, 3, 2, -1, 0, 1, 2],)]))],
    }


def write_companions(folder):
    files = {"house.obj": OBJ, "house.mtl": MTL, "brick.png": png_bytes(QUADRANTS)}
    for name, data in {**files, "mask.png": png_bytes([[0, 255]])}.items():
        (folder / name).write_bytes(data)


def load_and_use(folder, name, data):
    """Whether the file loaded. Anything but a working model or a `LoadError` is raised."""
    (folder / name).write_bytes(data)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            model = sm.load(folder / name.replace(".mtl", ".obj"))
        except sm.LoadError:
            return False
        clips = model.animations[:4]
        frame = sm.Frame(lighting=sm.Lighting(lights=model.lights))
        for drawable in [model, *(model.pose(clip, 0.4 * clip.duration) for clip in clips)]:
            assert np.isfinite(drawable.bounds).all()
            assert frame.draw(drawable)
        assert model.triangle_count + len(model.nodes) >= 0
    return True


_ODD_VALUES = [
    *(None, True, "", "x", [], {}, [[]], [0], [1, 1], {"index": 0}, "../x", "data:;base64,A"),
    *(-1, 0, 1, 2, 3, 4, 0.5, 255, 65536, 2**31, 2**32, 10**18, 1e29, 1e-29, 1e300, float("nan")),
    *(5120, 5121, 5123, 5125, 5126, "SCALAR", "VEC2", "VEC4", "MAT4", "CUBICSPLINE", "weights"),
]
_ODD_WORDS = b"0 -1 -99 1e999 nan 4294967296 99999999999999999999 0.5 / // # \\ \n \0 \xff".split(
    b" "
)


def damage_bytes(data, random):
    """Cut, overwrite, repeat or swap part of any file."""
    at, kind = random.randrange(len(data) + 1), random.randrange(5)
    if kind == 0:
        return data[:at]
    if kind == 1:
        return data[:at] + random.randbytes(1) + data[at + 1 :]
    if kind == 2:
        return data[:at] + random.choice([b"\xff\xff\xff\x7f", b"\0\0\xc0\x7f"]) + data[at + 4 :]
    if kind == 3:
        return data[:at] + data[max(at + random.randrange(-30, 30), 0) :]
    words = data.split(b" ")
    words[random.randrange(len(words))] = random.choice([*_ODD_WORDS, random.choice(words)])
    return b" ".join(words)


def damage_glb(data, random):
    """Change one value of the JSON, or the binary data, and keep the container sound."""
    length = int.from_bytes(data[12:16], "little")
    gltf = Gltf()
    gltf.json, gltf.binary = json.loads(data[20 : 20 + length]), data[28 + length :]
    if random.random() < 0.25:
        gltf.binary = damage_bytes(gltf.binary, random).ljust(len(gltf.binary), b"\0")
        return gltf.glb()
    slots, waiting = [], [gltf.json]
    while waiting:
        holder = waiting.pop()
        for key in holder if isinstance(holder, dict) else range(len(holder)):
            if key not in ("min", "max"):
                slots.append((holder, key))
                waiting += [holder[key]] if isinstance(holder[key], dict | list) else []
    (holder, key), (other, other_key) = random.choice(slots), random.choice(slots)
    copied, kind = json.loads(json.dumps(other[other_key])), random.randrange(6)
    if kind == 0:
        del holder[key]
    elif kind == 1 and isinstance(holder, dict):
        holder[str(other_key)] = copied
    else:
        holder[key] = copied if kind == 2 else random.choice(_ODD_VALUES)
    return gltf.glb()


def seen_from(screen, model, z=3):
    """The distinct unlit colours of a model at the origin, from its front or its back."""
    camera = sm.Camera.orthographic((0, 0, z), (0, 0, 0), height=4)
    frame = sm.Frame(camera, lighting=sm.UNLIT, background="transparent")
    frame.draw(model)
    color = screen.render(frame).color
    return np.unique(color[color[..., 3] > 0][:, :3], axis=0).tolist()
