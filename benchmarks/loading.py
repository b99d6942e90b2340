"""Time `sm.load` beside trimesh on the same files.

    python -m benchmarks.loading [--triangles 1000000] [--repeats 3]

trimesh gets its fastest setting, `process=False`, which skips merging vertices. Each figure is the
best of the repeats, taken in turns, with the file in the system's cache. The last column compares
our time with our time for a tenth of the triangles.
"""

import argparse
import json
import math
import struct
import tempfile
import time
from pathlib import Path

import numpy as np
import trimesh

import stillmesh as sm
from stillmesh.algorithms.normals import smooth_normals


def terrain(triangles):
    """The positions, normals, UVs and indices of a hilly grid."""
    side = round(math.sqrt(triangles / 2)) + 1
    uvs = np.indices((side, side)).reshape(2, -1).T / (side - 1)
    heights = np.sin(uvs[:, 0] * 23) * np.cos(uvs[:, 1] * 17)
    positions = np.column_stack([uvs[:, 0] * 50, heights, uvs[:, 1] * 50]).astype("<f4")
    cells = np.arange(side * side).reshape(side, side)[:-1, :-1].reshape(-1, 1)
    indices = np.add(cells, [0, 1, side, 1, side + 1, side]).reshape(-1, 3).astype("<u4")
    return positions, smooth_normals(positions, indices), uvs.astype("<f4"), indices


def lines(template, rows):
    return ((template * len(rows)) % tuple(rows.ravel().tolist())).encode()


def glb(positions, normals, uvs, indices):
    arrays = [positions, normals, uvs, indices.reshape(-1, 1)]
    starts = np.cumsum([0, *(array.nbytes for array in arrays)]).tolist()
    attributes = {"POSITION": 0, "NORMAL": 1, "TEXCOORD_0": 2}
    document = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": attributes, "indices": 3}]}],
        "buffers": [{"byteLength": starts[-1]}],
        "bufferViews": [
            {"buffer": 0, "byteOffset": start, "byteLength": array.nbytes}
            for start, array in zip(starts, arrays, strict=False)
        ],
        "accessors": [
            {
                "bufferView": number,
                "componentType": 5126 if array.dtype.kind == "f" else 5125,
                "count": len(array),
                "type": ["SCALAR", "VEC2", "VEC3"][array.shape[1] - 1],
                "min": array.min(axis=0).tolist(),
                "max": array.max(axis=0).tolist(),
            }
            for number, array in enumerate(arrays)
        ],
    }
    text = json.dumps(document).encode()
    text += b" " * (-len(text) % 4)
    head = struct.pack("<4sIII4s", b"glTF", 2, 28 + len(text) + starts[-1], len(text), b"JSON")
    binary = b"".join(array.tobytes() for array in arrays)
    return head + text + struct.pack("<I4s", len(binary), b"BIN") + binary


def obj(positions, normals, uvs, indices):
    return lines("v %.6f %.6f %.6f\n", positions) + lines("f %d %d %d\n", indices + 1)


def full_obj(positions, normals, uvs, indices):
    pools = lines("v %.6f %.6f %.6f\n", positions) + lines("vt %.6f %.6f\n", uvs)
    pools += lines("vn %.4f %.4f %.4f\n", normals)
    return pools + lines("f" + " %d/%d/%d" * 3 + "\n", np.repeat(indices + 1, 3, axis=1))


def stl(positions, normals, uvs, indices):
    facets = np.zeros(len(indices), [("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("", "u2")])
    facets["normal"], facets["corners"] = normals[indices[:, 0]], positions[indices]
    return struct.pack("<80sI", b"", len(indices)) + facets.tobytes()


def text_stl(positions, normals, uvs, indices):
    facet = "facet normal %e %e %e\nouter loop\n" + "vertex %e %e %e\n" * 3 + "endloop\nendfacet\n"
    rows = np.column_stack([normals[indices[:, 0]], positions[indices].reshape(-1, 9)])
    body = (lines(facet, part) for part in np.array_split(rows, 16))
    return b"".join([b"solid terrain\n", *body, b"endsolid terrain\n"])


def ply_header(encoding, positions, indices):
    properties = "".join(f"property float {name}\n" for name in ("x", "y", "z", "nx", "ny", "nz"))
    return (
        f"ply\nformat {encoding} 1.0\nelement vertex {len(positions)}\n{properties}"
        f"element face {len(indices)}\nproperty list uchar int vertex_indices\nend_header\n"
    ).encode()


def ply(positions, normals, uvs, indices):
    faces = np.zeros(len(indices), [("size", "u1"), ("corners", "<i4", 3)])
    faces["size"], faces["corners"] = 3, indices
    body = np.hstack([positions, normals]).tobytes() + faces.tobytes()
    return ply_header("binary_little_endian", positions, indices) + body


def text_ply(positions, normals, uvs, indices):
    body = lines("%.6f %.6f %.6f %.4f %.4f %.4f\n", np.hstack([positions, normals]))
    return ply_header("ascii", positions, indices) + body + lines("3 %d %d %d\n", indices)


FILES = {
    "GLB": ("glb", glb),
    "OBJ, positions": ("obj", obj),
    "OBJ, UVs and normals": ("obj", full_obj),
    "STL, binary": ("stl", stl),
    "STL, text": ("stl", text_stl),
    "PLY, binary": ("ply", ply),
    "PLY, text": ("ply", text_ply),
}


def ours(path):
    return sm.load(path).triangle_count


def theirs(path):
    scene = trimesh.load_scene(path, process=False)
    return sum(len(mesh.faces) for mesh in scene.geometry.values())


def best_times(jobs, repeats):
    """The shortest time of each (loader, path, triangles), checked to have read them all."""
    best = [math.inf] * len(jobs)
    for _ in range(repeats):
        for number, (loader, path, triangles) in enumerate(jobs):
            start = time.perf_counter()
            found = loader(path)
            best[number] = min(best[number], time.perf_counter() - start)
            assert found == triangles, f"{loader.__name__} read {found} of {triangles} in {path}"
    return best


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--triangles", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only", default="", help="the start of a row's name, such as PLY")
    options = parser.parse_args()
    large, small = terrain(options.triangles), terrain(options.triangles // 10)
    print(f"{len(large[3]):,} triangles; trimesh {trimesh.__version__}, NumPy {np.__version__}")
    print(f"{'file':22}{'MB':>6}{'stillmesh':>12}{'trimesh':>12}{'speed':>8}{'10x size':>10}")
    with tempfile.TemporaryDirectory() as folder:
        for name, (suffix, write) in FILES.items():
            if not name.startswith(options.only):
                continue
            whole, tenth = Path(folder, f"whole.{suffix}"), Path(folder, f"tenth.{suffix}")
            whole.write_bytes(write(*large))
            tenth.write_bytes(write(*small))
            count = len(large[3])
            jobs = [(ours, whole, count), (theirs, whole, count), (ours, tenth, len(small[3]))]
            own, other, less = best_times(jobs, options.repeats)
            print(
                f"{name:22}{whole.stat().st_size / 1e6:6.0f}{own * 1e3:9.0f} ms"
                f"{other * 1e3:9.0f} ms{other / own:7.1f}x{own / less:9.1f}x",
                flush=True,
            )


if __name__ == "__main__":
    main()
