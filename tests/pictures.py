"""Small tools for asserting on pictures."""

import numpy as np

import stillmesh as sm

BLACK, WHITE = [0, 0, 0], [255, 255, 255]
RED, GREEN, BLUE = [255, 0, 0], [0, 255, 0], [0, 0, 255]


def flat_frame(camera, **options):
    return sm.Frame(camera, **{"lighting": sm.UNLIT, "background": "black", **options})


def quad(color="white", size=1.0, **material):
    """A square that faces +Z."""
    corners = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]]) * size / 2
    return sm.Mesh(
        corners,
        [0, 1, 2, 0, 2, 3],
        normals=[[0, 0, 1]] * 4,
        colors=color,
        uvs=[[0, 1], [1, 1], [1, 0], [0, 0]],
        material=sm.Material(**material),
    )


def at(image, x, y=0.0):
    """The colour at a world position, for the `camera` and `screen` fixtures."""
    return image.color[int(32 - 16 * y), int(32 + 16 * x), :3].tolist()


def seen_at(image, camera, point):
    height, width = image.color.shape[:2]
    x, y = np.rint(camera.project(point, (width, height))).astype(int)
    return image.color[y, x, :3].tolist()


def srgb(linear):
    """Linear light as 8-bit sRGB, from the standard's formula."""
    values = np.clip(np.asarray(linear, float), 0, 1)
    return 255 * np.where(values <= 0.0031308, 12.92 * values, 1.055 * values ** (1 / 2.4) - 0.055)


def assert_light(pixel, linear, within=1.0):
    np.testing.assert_allclose(pixel, np.broadcast_to(srgb(linear), 3), atol=within)


def assert_drawn(image):
    assert (image.color != image.color[0, 0]).any(), "the picture is blank"


def assert_same(a, b):
    assert_drawn(a)
    np.testing.assert_array_equal(a.color, b.color)


def assert_alike(a, b, edge_share=0.002):
    """Equal but for float rounding: a step in any pixel, and a few pixels that flip on an edge."""
    assert_drawn(a)
    off = (np.abs(a.color.astype(int) - b.color).max(axis=2) > 1).mean()
    assert off <= edge_share, f"{off:.2%} of pixels differ"


def render_fresh(frame, size=(64, 64), **options):
    with sm.Offscreen(*size) as screen:
        return screen.render(frame, **options)


def rocks(count, random, segments=5):
    """Distinct small meshes, with and without normals."""
    ball = sm.Mesh.sphere(0.5, segments=segments)
    return [
        sm.Mesh(
            ball.positions * random.uniform(0.5, 1.5, 3),
            ball.indices,
            normals=ball.normals if number % 4 else None,
            colors=random.uniform(0.2, 1, 3),
        )
        for number in range(count)
    ]
