"""What an expert does by hand: one array of instances, culled and split by mesh in each frame."""

import numpy as np

from benchmarks.scenes import view

INSTANCE = np.dtype([("offset", "f4", 3), ("turn", "f4", 3), ("tint", "f4", 3)])
LINE_END = np.dtype([("position", "f4", 3), ("color", "u1", 4)])
GROUND = np.float32([[0, 0, 0, 1, 0, 1, 1, 1, 1]])  # as an INSTANCE
LINE_FRAGMENT = "in vec4 shade; out vec4 pixel; void main() { pixel = shade; }"


def line_vertex(names=("position", "color", "mvp")):
    position, color, matrix = names
    return f"""
in vec3 {position}; in vec4 {color};
uniform mat4 {matrix};
out vec4 shade;
void main() {{ shade = {color}; gl_Position = {matrix} * vec4({position}, 1.0); }}
"""


def line_ends(changes):
    ends = np.empty(changes.lines.shape[:2], LINE_END)
    ends["position"], ends["color"] = changes.lines, 255
    ends["color"][..., :3] = changes.line_colors[:, None]
    return ends.ravel()


def sphere_of(shape):
    """The height of the centre, which is on the Y axis, and the radius."""
    middle = shape.positions[:, 1].max() / 2
    return middle, np.linalg.norm(shape.positions - (0, middle, 0), axis=1).max()


class Instances:
    """A row for each object. As many go as appear, so the new take the rows of the old."""

    def __init__(self, world):
        self.records = np.zeros((world.count, 9), np.float32)
        self.shape_of = np.zeros(world.count, np.uint8)
        self.tints = view.to_linear(world.colors)
        self.spheres = np.zeros((len(world.shapes), 2), np.float32)

    def apply(self, changes):
        new, records = changes.new, self.records
        rows = new.numbers % len(records)
        self.shape_of[rows] = new.shapes
        records[rows, 5], records[rows, 6:] = new.scales, self.tints[new.materials]
        for objects in (new, changes.moved):
            placements = objects.positions, np.cos(objects.yaws), np.sin(objects.yaws)
            records[objects.numbers % len(records), :5] = np.column_stack(placements)
        for number, shape in changes.edited.items():
            self.spheres[number] = sphere_of(shape)

    def visible(self, camera, size):
        """For each mesh, the records of its instances in the frustum, near to far."""
        matrix = camera.matrix(size).astype(np.float32)
        planes = np.concatenate([matrix[3] + matrix[:3], matrix[3] - matrix[:3]])
        planes /= np.linalg.norm(planes[:, :3], axis=1, keepdims=True)
        heights, radii = self.spheres.take(self.shape_of, axis=0).T * self.records[:, 5]
        centers = self.records[:, :3].T.copy()
        centers[1] += heights
        distances = planes[:, :3] @ centers + planes[:, 3:]
        seen = np.flatnonzero(distances.min(axis=0) > -radii)
        shapes = self.shape_of[seen]
        order = np.argsort(distances[2, seen] + np.float32(2 * camera.far) * shapes)
        ends = np.cumsum(np.bincount(shapes, minlength=len(self.spheres))).tolist()
        records = self.records.take(seen[order], axis=0)
        return [records[start:end] for start, end in zip([0, *ends], ends, strict=False)]
