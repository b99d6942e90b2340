"""Frames of a thousand small calls of one kind."""

import numpy as np

import stillmesh as sm
from benchmarks.programs.worlds import field

COUNT = 1000
PLACES = [tuple(place) for place in field(COUNT, 1).tolist()]
CRATE, BALL = sm.Mesh.box(0.5), sm.Mesh.sphere(0.3, segments=8)
SPARK = sm.Mesh.plane(0.2, material=sm.Material(blend="add"))
HANDFUL, ICON = field(8, 0.2), sm.Texture(np.ones((8, 8, 3)))


def each(call):
    def fill(frame, step):
        frame.camera = sm.Camera((step / 20, 40, 30), (0, 0, 0))
        for number, place in enumerate(PLACES):
            call(frame, number, place)

    return fill


def label(frame, number, place):
    corner = number % 40 * 8, number // 40 * 7
    (frame.image, frame.text)[number % 2]((ICON, "12")[number % 2], corner)
    frame.rect(corner, (6, 2), "red")


PROGRAMS = {
    "draw": each(lambda frame, _, place: frame.draw(CRATE, place)),
    "draw with a new material": each(
        lambda frame, n, place: frame.draw(CRATE, place, material=sm.Material(roughness=n % 8 / 9))
    ),
    "draw of two blended meshes": each(
        lambda frame, n, place: frame.draw((CRATE, BALL)[n % 2], place, color=(1, 1, 1, 0.5))
    ),
    "draw_many of eight sparks": each(lambda frame, _, p: frame.draw_many(SPARK, HANDFUL + p)),
    "lines": each(lambda frame, _, place: frame.lines([place, (0, 9, 0)], "lime")),
    "points": each(lambda frame, _, place: frame.points([place], "lime")),
    "rect with image or text": each(label),
}
