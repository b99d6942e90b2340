import time

import numpy as np
import pytest
from pictures import (
    BLACK,
    BLUE,
    GREEN,
    RED,
    WHITE,
    assert_light,
    assert_same,
    at,
    flat_frame,
    quad,
    seen_at,
)

import stillmesh as sm
from stillmesh.hosts.gl.programs import Program

SHIFT = "void vertex(inout Vertex v) { v.position.x += shift; }"
BROKEN = "// one\nvoid fragment(inout Surface s) {\n    s.color = nonsense;\n}"


def paint(expression, head=""):
    return f"{head}\nvoid fragment(inout Surface s) {{ s.color.rgb = {expression}; }}"


def centre(screen, camera, shader, **uniforms):
    frame = flat_frame(camera)
    frame.draw(quad(shader=shader, uniforms=uniforms))
    return at(screen.render(frame), 0)


def test_hooks_that_do_nothing_change_nothing_singly_in_bulk_and_in_scenes(screen):
    shader = sm.Shader(
        vertex="void vertex(inout Vertex v) {}", fragment="void fragment(inout Surface s) {}"
    )
    mesh, places = sm.Mesh.sphere(0.6, color="tan"), np.random.default_rng(0).normal(size=(6, 3))
    images = []
    for material in (None, sm.Material(shader=shader)):
        frames, scene = [sm.Frame(sm.Camera((0, 1, 6), (0, 0, 0))) for _ in range(3)], sm.Scene()
        for place in places:
            frames[0].draw(mesh, place, material=material)
        frames[1].draw_many(mesh, places, material=material)
        scene.add_many(mesh, places, material=material)
        frames[2].draw(scene)
        images += map(screen.render, frames)
    assert shader.status == "ready"
    for image in images[1:]:
        assert_same(image, images[0])


@pytest.mark.parametrize(
    ("head", "expression", "uniforms"),
    [
        ("", "vec3(a, b)", {"a": 0.25, "b": (0.5, 1)}),
        (
            "uniform highp float a; uniform vec2 b, unset;",
            "vec3(a, b + unset)",
            {"a": 0.25, "b": [0.5, 1]},
        ),
        (
            "uniform int n;\nuniform bool on;",
            "vec3(1. / float(n), n / 8 + 1, on) * vec3(1, .5, 1)",
            {"n": 4, "on": True},
        ),
        ("", "m * vec3(1, 0, 0)", {"m": [[0.25, 0, 0], [0.5, 0, 0], [1, 0, 0]]}),
        ("", "stops[1]", {"stops": [[0, 0, 0], [0.25, 0.5, 1]]}),
        ("", "color", {"color": (0.25, 0.5, 1)}),
        (
            "uniform sampler2D map;",
            "texture(map, s.uv).rgb * vec3(.25, .5, 1)",
            {"map": sm.Texture([[1.0]])},
        ),
    ],
)
def test_uniforms_of_every_kind_declared_or_not(screen, camera, head, expression, uniforms):
    shader = sm.Shader(fragment=paint(expression, head))
    pixel = centre(screen, camera, shader, **uniforms)
    assert (shader.status, shader.status.message) == ("ready", "")
    assert_light(pixel, (0.25, 0.5, 1))


def test_different_uniform_values_never_merge(screen, camera):
    shader, mesh = sm.Shader(fragment=paint("vec3(-level / 2.0)")), quad()
    frame = flat_frame(camera)
    for x, level in ((-1, -1.0), (0, -2.0), (1, -1.0)):  # Python hashes -1 and -2 alike
        frame.draw(mesh, (x, 0, 0), material=sm.Material(shader=shader, uniforms={"level": level}))
    image = screen.render(frame)
    assert_light(at(image, -1), 0.5)
    assert (at(image, 0), at(image, 1), image.stats.draw_calls) == (WHITE, at(image, -1), 2)


def test_hooks_see_the_instance_and_pass_values_on(screen, camera):
    shader = sm.Shader(
        vertex="void vertex(inout Vertex v) { v.custom.x = v.origin.x; v.normal = vec3(0, 3, 4); }",
        fragment=paint(
            "vec3(s.custom.x, float(s.id) / 10.0, s.normal.y * s.position.z * s.view.z)"
        ),
    )
    frame = flat_frame(camera)
    frame.draw(quad(shader=shader), (0.25, 0, 0.5), id=5)
    assert_light(at(screen.render(frame), 0), (0.25, 0.5, 0.3))


def test_displaced_and_discarded_parts_agree_in_colour_ids_and_shadow(screen):
    shader = sm.Shader(
        vertex=SHIFT,
        fragment="void fragment(inout Surface s) { if (s.uv.y > 0.5) discard; }",
        bounds_padding=50,
    )
    camera = sm.Camera((0, 6, 0.01), (0, 0, 0))
    light = sm.Lighting(sun=sm.Sun((1, -1, 0), shadows=True), ambient=0)
    frame, material = (
        sm.Frame(camera, lighting=light),
        sm.Material(shader=shader, uniforms={"shift": 50}),
    )
    frame.draw(sm.Mesh.plane(20))
    frame.draw(sm.Mesh.plane(color="red"), (-51, 1, 0), material=material, id=4)
    image = screen.render(frame, ids=True)
    np.testing.assert_array_equal(image.ids == 4, image.color[..., 0] > image.color[..., 1])
    assert 40 < (image.ids == 4).sum() < 80
    assert seen_at(image, camera, (0, 0, -0.25)) == BLACK != seen_at(image, camera, (0, 0, 0.25))


def test_a_failed_reload_keeps_the_last_good_source_and_recovers(screen, camera):
    shader = sm.Shader(fragment=BROKEN)
    assert shader.status == "pending"
    assert centre(screen, camera, shader) == WHITE
    assert shader.status == "failed"
    assert "line 3" in shader.status.message and "nonsense" in shader.status.message
    shader.reload(fragment=paint("vec3(1, 0, 0)"))
    assert shader.status == "pending"
    assert (centre(screen, camera, shader), shader.status) == (RED, "ready")
    shader.reload(vertex="void vertex(inout Vertex v) { oops }", fragment=paint("vec3(0, 1, 0)"))
    screen.render(sm.Frame())  # the good revision is dead by now, and must still be kept
    assert [centre(screen, camera, shader) for _ in range(2)] == [RED, RED]
    assert shader.status == "failed"
    shader.reload(vertex=None)
    assert (centre(screen, camera, shader), shader.status) == (GREEN, "ready")


def test_all_of_a_shaders_programs_swap_together(screen, camera):
    shader = sm.Shader(fragment=paint("vec3(1, 0, 0)"))
    centre(screen, camera, shader)
    shader.reload(fragment=paint("tint"))
    frame = flat_frame(camera)
    frame.draw(quad(shader=shader, uniforms={"tint": (0, 1, 0)}), (-1, 0, 1))
    frame.draw(quad(shader=shader), (1, 0, 0))  # lacks the uniform, so its program fails
    image = screen.render(frame)
    assert [at(image, -1), at(image, 1), shader.status] == [RED, RED, "failed"]


def test_a_report_on_an_older_revision_is_ignored(screen, camera):
    shader, old = sm.Shader(fragment=BROKEN), flat_frame(camera)
    old.draw(quad(shader=shader))
    shader.reload(fragment=paint("vec3(0, 0, 1)"))
    screen.render(old)
    assert shader.status == "pending"
    assert (centre(screen, camera, shader), shader.status) == (BLUE, "ready")


def test_dead_programs_are_freed(screen, camera):
    def programs():
        return sum(isinstance(r, Program) for r in screen._renderer.host.resources.held.values())

    shader = sm.Shader()
    for step in range(8):
        shader.reload(fragment=paint(f"vec3({step}. / 7.)"))
        assert_light(centre(screen, camera, shader), step / 7)
    assert programs() == 3  # built in, the latest and the one before
    del shader
    screen.render(sm.Frame())
    assert programs() == 1


def test_watch_follows_a_file_that_goes_missing_or_is_half_saved(screen, camera, tmp_path):
    path, scene = tmp_path / "look.glsl", sm.Scene()
    with pytest.warns(UserWarning, match="look.glsl is missing"):
        shader = sm.Shader.watch([path])
    scene.add(quad(shader=shader, uniforms={"shift": 0}))

    def pixel():
        frame = flat_frame(camera)
        frame.draw(scene)
        return at(screen.render(frame), 0)

    def wait_for(color, status):
        deadline = time.monotonic() + 30
        while (pixel(), shader.status) != (color, status):
            assert time.monotonic() < deadline, shader.status.message
            time.sleep(0.02)

    assert pixel() == WHITE
    both = f"{SHIFT}\n// caf\xe9 {{\n{paint('vec3(1, 0, 0); if (false) { discard; }')}"
    path.write_text(both.replace("\n", "\r\n"), "utf-8-sig")
    wait_for(RED, "ready")
    path.unlink()
    time.sleep(0.3)
    assert pixel() == RED
    path.write_text(BROKEN[:-9])
    wait_for(RED, "failed")
    path.write_text(paint("vec3(0, 0, 1)"))
    wait_for(BLUE, "ready")


@pytest.mark.parametrize(
    "uniforms",
    [{"2x": 1}, {"sm_eye": 1}, {"a": [1] * 5}, {"a": np.nan}, {"a": np.ones((257, 4))}],
)
def test_bad_uniforms_are_refused(uniforms):
    with pytest.raises(ValueError, match="uniforms"):
        sm.Material(uniforms=uniforms)
