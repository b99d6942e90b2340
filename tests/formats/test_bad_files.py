"""Broken files, references that lead too far, and limits."""

import io
import os
import random
import re
import struct
import tracemalloc
import zlib

import numpy as np
import pytest
from formats import samples
from model_fixtures import TRIANGLE, Gltf, png_bytes

import stillmesh as sm
from stillmesh.formats import limits

pytestmark = pytest.mark.filterwarnings("error")
PAGE = b"\n<!DOCTYPE html>\n<html><body>Sign in</body></html>"


@pytest.fixture
def small_memory():
    """Fail if the test ever holds 64 MB, NumPy's arrays included."""
    tracemalloc.start()
    yield
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 64e6


def triangle_gltf(image=None):
    gltf = Gltf()
    fields = {}
    if image:
        texture = gltf.add("textures", source=gltf.add("images", **image(gltf)))
        pbr = {"baseColorTexture": {"index": texture}}
        fields["material"] = gltf.add("materials", pbrMetallicRoughness=pbr)
    gltf.node(mesh=gltf.mesh(TRIANGLE, [0, 1, 2], **fields))
    return gltf


@pytest.mark.parametrize("ending", ["glb", "gltf", "obj", "stl", "ply"])
@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "it is empty"),
        (PAGE, "a web page"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (b"PK\3\4" + bytes(40), "Unpack it"),
        (b"404: Not Found", "not glTF|not OBJ|STL header|not with 'ply'"),
    ],
)
def test_what_is_not_a_model_is_named(tmp_path, ending, data, cause):
    (tmp_path / f"robot.{ending}").write_bytes(data)
    with pytest.raises(sm.LoadError, match=rf"robot\.{ending}: .*({cause})"):
        sm.load(tmp_path / f"robot.{ending}")


def test_wrong_paths_and_arguments(tmp_path):
    (tmp_path / "a.fbx").write_bytes(b"Kaydara FBX Binary  \0")
    for path, cause in (
        (tmp_path / "gone.glb", "No such file"),
        (tmp_path, "a folder"),
        (tmp_path / "a.fbx", "not glTF, GLB, OBJ, STL, PLY, LAS, COLLADA, URDF or MJCF"),
        ("https://models.invalid/a.glb", "Download it"),
    ):
        with pytest.raises(sm.LoadError, match=cause):
            sm.load(path)
    with pytest.raises(TypeError, match="BytesIO"):
        sm.load(samples.STL)
    with pytest.raises(TypeError, match='"rb"'):
        sm.load(io.StringIO("v 0 0 0"))


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.glb", samples.animated_gltf().glb()),
        ("a.gltf", triangle_gltf().text()),
        ("a.stl", samples.binary_stl([TRIANGLE] * 3, b"solid a")),
        ("a.ply", samples.colored_ply("binary_big_endian")),
    ],
    ids=["glb", "gltf", "stl", "ply"],
)
def test_every_truncation_is_refused(name, data):
    for length in range(len(data)):
        stream = io.BytesIO(data[:length])
        stream.name = name
        with pytest.raises(sm.LoadError, match=name):
            sm.load(stream)


@pytest.mark.parametrize("name", samples.sound_files())
def test_damaged_files_end_in_a_model_or_a_load_error(tmp_path, name, small_memory):
    chance, seeds = random.Random(name), samples.sound_files()[name]
    damage = samples.damage_glb if name.endswith("glb") else samples.damage_bytes
    samples.write_companions(tmp_path)
    assert all(samples.load_and_use(tmp_path, name, seed) for seed in seeds)
    outcomes = set()
    for _ in range({"model.glb": 400, "house.mtl": 40}.get(name, 120)):
        data = chance.choice(seeds)
        for _ in range(chance.randint(1, 2)):
            data = damage(data, chance)
        outcomes.add(samples.load_and_use(tmp_path, name, data))
    assert outcomes == ({True} if name.endswith("mtl") else {True, False})


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ("asset version", "1.0", "Export the model as glTF 2.0"),
        ("nodes 0 mesh", 4, r"nodes\[0\].mesh is 4, but there are 1 meshes"),
        ("nodes 0 children", [0], r"nodes\[0\] lies in or under a cycle"),
        ("nodes 0 scale", [1, 2], r"nodes\[0\].scale is \[1, 2\], expected 3 finite numbers"),
        ("nodes 0 matrix", [1] * 16, "column by column"),
        ("accessors 0 count", 2, "has the index 2, but 2 vertices"),
        ("accessors 0 count", 2**40, r"accessors\[0\] needs .* but its buffer view has 36"),
        ("accessors 0 type", "VEC2", r'accessors\[0\].type is "VEC2", expected one of VEC3'),
        ("accessors 1 componentType", 5126, "expected unsigned integers"),
        ("bufferViews 0 byteOffset", 40, r"bufferViews\[0\] ends at byte 76"),
        ("bufferViews 0 byteStride", 4, "4 bytes apart"),
        ("meshes 0 primitives", "x", r'meshes\[0\].primitives is "x", expected an array'),
    ],
)
def test_a_broken_gltf_says_where(path, value, message, small_memory):
    gltf = triangle_gltf()
    *steps, last = (int(step) if step.isdigit() else step for step in path.split())
    holder = gltf.json
    for step in steps:
        holder = holder[step]
    holder[last] = value
    with pytest.raises(sm.LoadError, match=message):
        gltf.load()


def test_declared_sizes_are_refused_before_they_are_allocated(small_memory):
    zeros, packed, draco = Gltf(), samples.meshopt_gltf(), samples.draco_gltf(preserve_order=True)
    zeros.node(
        mesh=zeros.mesh(zeros.add("accessors", componentType=5126, type="VEC3", count=10**8))
    )
    packed.json["bufferViews"][0]["extensions"]["EXT_meshopt_compression"]["count"] = 10**8
    draco.binary[11:15] = b"\xff\xff\xff\x7f"
    for gltf in (zeros, packed, draco):
        with pytest.raises(sm.LoadError, match="past the limit of 268,"):
            gltf.load()
    crowd = triangle_gltf()
    count = crowd.add("accessors", componentType=5126, type="VEC3", count=limits.PLACED_PARTS + 1)
    crowd.json["nodes"][0]["extensions"] = {
        "EXT_mesh_gpu_instancing": {"attributes": {"SCALE": count}}
    }
    with pytest.raises(sm.LoadError, match="16,777,216 placed parts"):
        crowd.load()


def test_a_file_past_the_limit_is_not_read(tmp_path, small_memory, monkeypatch):
    with open(tmp_path / "huge.stl", "wb") as sparse:
        sparse.truncate(limits.FILE_BYTES + 1)
    with pytest.raises(sm.LoadError, match="larger than the limit of 4,294,967,296"):
        sm.load(tmp_path / "huge.stl")
    monkeypatch.setattr(limits, "FILE_BYTES", len(samples.STL))
    assert sm.load(io.BytesIO(samples.STL)).triangle_count == 2
    with pytest.raises(sm.LoadError, match="larger than the limit"):
        sm.load(io.BytesIO(samples.STL + b"\n"))


def test_nesting_and_nodes_up_to_their_limits(monkeypatch):
    gltf = triangle_gltf()
    for parent in range(limits.NODE_DEPTH - 1):
        gltf.node(parent, mesh=0, translation=[1, 0, 0])
    assert gltf.load().bounds[1, 0] == limits.NODE_DEPTH
    gltf.node(limits.NODE_DEPTH - 1)
    with pytest.raises(sm.LoadError, match="nested past the limit of 1000"):
        gltf.load()
    gltf.json["nodes"] = [{}] * (limits.NODES + 1)
    with pytest.raises(sm.LoadError, match="1,048,577 nodes"):
        gltf.load()
    with pytest.raises(sm.LoadError, match="nested too deeply"):
        sm.load(io.BytesIO(b'{"a":' + b"[" * 200_000))


def test_a_concave_face_past_the_limit():
    count = limits.CONCAVE_CORNERS + 1
    angles, radii = np.arange(count) * 2 * np.pi / count, 1 + np.arange(count) % 2
    lines = [
        f"v {x} {y} 0" for x, y in zip(radii * np.cos(angles), radii * np.sin(angles), strict=True)
    ]
    lines.append("f " + " ".join(map(str, range(1, count + 1))))
    with pytest.raises(sm.LoadError, match="concave with 16,385 corners"):
        sm.load(io.BytesIO("\n".join(lines).encode()))


def test_an_image_past_the_limits_is_left_out_undecoded(small_memory, monkeypatch):
    def claiming(width, height):
        png = bytearray(png_bytes([[0]]))
        png[16:24] = struct.pack(">II", width, height)
        png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
        return triangle_gltf(lambda gltf: {"bufferView": gltf.view(bytes(png))})

    for size in ((16385, 16384), (60000, 60000)):
        with pytest.warns(UserWarning) as caught:
            assert claiming(*size).load().meshes[0].material.texture is None
        (warning,) = caught
        assert re.search(r"images\[0\] is left out.*limit.*Scale it down", str(warning.message))
    monkeypatch.setattr(limits, "MODEL_PIXELS", 99)
    with pytest.warns(UserWarning, match="images pass the limit"):
        claiming(10, 10).load()


@pytest.fixture
def folder(tmp_path):
    """A model's folder, with an image just outside it and links and a pipe inside."""
    inner = tmp_path / "model"
    inner.mkdir()
    (tmp_path / "outside.png").write_bytes(png_bytes(samples.QUADRANTS))
    (inner / "link.png").symlink_to(tmp_path / "outside.png")
    (inner / "up").symlink_to(tmp_path)
    (inner / "loop.png").symlink_to(inner / "loop.png")
    os.mkfifo(inner / "pipe.png")
    return inner


def texture_at(folder, uri, **options):
    (folder / "a.gltf").write_bytes(triangle_gltf(lambda _: {"uri": uri}).text())
    return sm.load(folder / "a.gltf", **options).meshes[0].material.texture


@pytest.mark.parametrize(
    "uri",
    ["../outside.png", "..\\outside.png", "%2E%2E/outside.png", "{}", "link.png", "UP/outside.png"],
)
def test_references_leave_the_folder_only_when_allowed(folder, uri):
    uri = uri.format(folder.parent / "outside.png")
    with pytest.warns(UserWarning, match="lies outside .* root="):
        assert texture_at(folder, uri) is None
    assert texture_at(folder, uri, root=folder.parent).size == (2, 2)


@pytest.mark.parametrize(
    ("uri", "cause"),
    [
        ("https://models.invalid/a.png", "nothing is ever fetched"),
        ("//models.invalid/share/a.png", "lies outside"),
        ("pipe.png", "a pipe"),
        ("loop.png", "no such file|not a usable|levels of symbolic links"),  # by Python's version
        ("a%00.png", "no such file|not a usable"),
        ("a" * 5000, "no such file|not a usable"),
    ],
    ids=lambda value: value[:12],
)
def test_references_that_are_not_plain_files(folder, uri, cause):
    with pytest.warns(UserWarning, match=cause):
        assert texture_at(folder, uri) is None
    (folder / "a.gltf").write_bytes(triangle_gltf().text(uri))
    with pytest.raises(sm.LoadError, match=rf"buffers\[0\] .*({cause})"):
        sm.load(folder / "a.gltf")


def test_an_open_file_has_a_folder_only_if_it_is_really_there(tmp_path, monkeypatch):
    gltf = triangle_gltf()
    (tmp_path / "a.bin").write_bytes(gltf.binary)
    (tmp_path / "a.gltf").write_bytes(gltf.text("a.bin"))
    monkeypatch.chdir(tmp_path)
    with open("a.gltf", "rb") as stream:
        assert sm.load(stream).triangle_count == 1
    upload = io.BytesIO(gltf.text("a.bin"))
    upload.name = "a.gltf"
    with pytest.raises(sm.LoadError, match="root="):
        sm.load(upload)
    assert sm.load(io.BytesIO(upload.getvalue()), root=".").triangle_count == 1


def test_names_from_a_file_stay_plain_text():
    gltf = triangle_gltf()
    gltf.json["extensionsRequired"] = ["a\n\x1b[2J"]
    with pytest.raises(sm.LoadError) as caught:
        gltf.load()
    assert r"a\n\x1b[2J" in str(caught.value)
