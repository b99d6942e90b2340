import io
import json
import os
import struct
from pathlib import Path

import laspy
import numpy as np
import pytest
from catalogue import hills
from model_fixtures import Gltf
from PIL import Image

import stillmesh as sm
from stillmesh.cli.main import main

SCANS = Path(os.environ.get("STILLMESH_CORPUS", "no corpus")) / "scans"
POSITIONS = (hills(60)[:, [0, 2, 1]] + (500_000, 5_400_000, 300)).round(3)


def scan(compress=False, color=(0, 0, 0), intensity=0):
    data = laspy.create(point_format=3, file_version="1.2")
    data.header.scales, data.header.offsets = [0.001] * 3, POSITIONS.min(axis=0)
    data.x, data.y, data.z = POSITIONS.T
    data.red, data.green, data.blue = np.tile(color, (len(POSITIONS), 1)).T
    data.intensity = np.broadcast_to(intensity, len(POSITIONS))
    data.write(file := io.BytesIO(), do_compress=compress)
    return file.getvalue()


@pytest.mark.parametrize("compress", [False, True])
@pytest.mark.parametrize("color", [(200, 100, 0), (200 * 257, 100 * 257, 0), (0, 0, 0)])
def test_coordinates_are_exact_and_colours_have_eight_bits_or_sixteen(compress, color):
    (cloud,) = sm.load(io.BytesIO(scan(compress, color))).meshes
    assert type(cloud) is sm.Points and np.abs(cloud.positions - POSITIONS).max() < 1e-8
    assert (cloud.colors == (200, 100, 0)).all() if any(color) else cloud.colors is None


@pytest.mark.parametrize("compress", [False, True])
def test_damaged_files_are_refused(compress):
    data = scan(compress)
    broken = [data[:length] for length in (4, 100, 230, len(data) // 2, len(data) - 40)]
    for place, number in [
        (107, 3601),
        (107, 4000),
        (107, 2**32 - 1),
        (100, 2**32 - 1),
        (96, 2**31),
    ]:
        broken.append(data[:place] + struct.pack("<I", number) + data[place + 4 :])
    for each in broken:
        with pytest.raises(sm.LoadError, match=r"cut short|claims"):
            sm.load(io.BytesIO(each))


def test_a_damaged_table_of_chunks_is_refused_before_memory_is_asked_for():
    data = scan(compress=True)
    (table,) = struct.unpack_from("<q", data, struct.unpack_from("<I", data, 96)[0])
    with pytest.raises(sm.LoadError, match="table of chunks"):
        sm.load(io.BytesIO(data[: table + 4] + b"\xff" * 4 + data[table + 8 :]))


def test_other_clouds_become_points_only_when_asked():
    head = b"ply\nformat ascii 1.0\nelement vertex 2\n"
    ply = head + b"property float x\nproperty float y\nproperty float z\nend_header\n0 0 0\n1 2 3\n"
    gltf = Gltf()
    gltf.node(mesh=gltf.mesh(np.array([(0.0, 0, 0), (1, 2, 3)]), mode=0))
    for data in (ply, b"v 0 0 0\nv 9 9 9\nv 1 2 3\np 1 3\n", gltf.glb()):
        assert type(sm.load(io.BytesIO(data)).meshes[0]) is sm.Mesh
        (cloud,) = sm.load(io.BytesIO(data), points=True).meshes
        assert type(cloud) is sm.Points and cloud.positions.tolist() == [[0, 0, 0], [1, 2, 3]]


@pytest.mark.parametrize("by_intensity", [False, True])
def test_the_command_colours_a_bare_scan(tmp_path, by_intensity):
    (tmp_path / "a.las").write_bytes(scan(intensity=np.arange(len(POSITIONS)) * by_intensity))
    options = ["--camera", "top" if by_intensity else "front", "--size", "160x120"]
    main(["render", str(tmp_path / "a.las"), "-o", str(tmp_path / "a.png"), *options])
    pixels = np.asarray(Image.open(tmp_path / "a.png").convert("RGB")).astype(int)
    warmth = np.where(pixels.max(axis=2) > 90, pixels[..., 0] - pixels[..., 2], np.nan)
    low, high = (warmth[:, :60], warmth[:, 100:]) if by_intensity else (warmth[62:], warmth[:58])
    assert np.nanmean(low) < -10 and np.nanmean(high) > 10


if SCANS.exists():

    @pytest.mark.parametrize("case", json.loads((SCANS / "expected.json").read_text())["scans"])
    def test_real_scans(case):
        model = sm.load(SCANS / case["file"])
        (cloud,) = model.meshes
        assert len(cloud.positions) == case["count"]
        assert np.abs(model.bounds - case["bounds"]).max() < 1e-6
        if case["mean_colour"]:
            assert cloud.colors.mean(axis=0) / 255 == pytest.approx(
                case["mean_colour"], abs=1 / 255
            )
        else:
            assert cloud.colors is None
