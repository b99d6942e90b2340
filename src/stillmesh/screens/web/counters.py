"""A frame's counters, as a page shows them."""

from stillmesh.planning.stats import Stats


def attributes(stats: Stats, frame: int) -> dict[str, int]:
    """What a canvas shows as its `data-` attributes."""
    values = {
        "resident-meshes": stats.resident_meshes,
        "draw-calls": stats.draw_calls,
        "vertices": stats.vertices,
        "mesh-uploads": stats.mesh_uploads,
        "upload-bytes": stats.geometry_bytes,
        "visible": stats.instances,
        "culled": stats.culled,
        "frame": frame,
    }
    return {name: int(value) for name, value in values.items()}


def legend(stats: Stats) -> str:
    """The text in the corner of a page, for `counters=True`."""
    rows = {
        "draw calls": f"{stats.draw_calls:,}",
        "visible": f"{stats.instances:,}",
        "culled": f"{stats.culled:,}",
        "triangles": f"{stats.triangles:,}",
        "meshes held": f"{stats.resident_meshes:,}",
        "bytes uploaded": f"{stats.geometry_bytes:,}",
        "planning": f"{stats.plan_ms:.1f} ms",
        "GPU": "unknown" if stats.gpu_ms is None else f"{stats.gpu_ms:.1f} ms",
    }
    return "\n".join(f"{name:<15}{value:>12}" for name, value in rows.items())
