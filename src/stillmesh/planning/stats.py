"""What a frame cost."""

from dataclasses import dataclass


@dataclass(slots=True, kw_only=True)
class Stats:
    """The counters of one frame on one screen.

    Attributes:
        draw_calls: All that reached the driver, for shadows, sensors and 2D too.
        instances: Drawn in the picture. Each part of a model counts.
        triangles: Of those instances.
        vertices: Of those instances. Of `Points`, only those that were drawn count.
        culled: Instances left out as outside the view, too far or hidden.
        rejected: Draws, rows, lines and points left out as not finite, or for a bad transform.
        mesh_uploads: Geometries uploaded.
        geometry_bytes: Their size.
        instance_bytes: Uploaded placements, colours, ids and poses. The lists that say which of
            them are in view, of four bytes an entry, are not counted.
        immediate_bytes: Streamed vertices: immediate draws, lines, points and 2D.
        texture_bytes: Uploaded images and glyphs.
        plan_ms: Time spent turning the frame into packets.
        submit_ms: Time spent executing or sending them. A software driver draws within it.
        gpu_ms: The GPU's own time for a recent frame, or None where it cannot be trusted.
        resident_meshes: Geometries held now.
        resident_bytes: Geometry, textures and scenes' placements held now.
    """

    draw_calls: int = 0
    instances: int = 0
    triangles: int = 0
    vertices: int = 0
    culled: int = 0
    rejected: int = 0
    mesh_uploads: int = 0
    geometry_bytes: int = 0
    instance_bytes: int = 0
    immediate_bytes: int = 0
    texture_bytes: int = 0
    plan_ms: float = 0.0
    submit_ms: float = 0.0
    gpu_ms: float | None = None
    resident_meshes: int = 0
    resident_bytes: int = 0
