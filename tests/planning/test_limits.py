"""Rows of docs/limits.md, at the limit and just past it. Other rows are tested with their topic."""

import io
from functools import partial

import numpy as np
import pytest
from model_fixtures import TRIANGLE, Gltf
from pictures import flat_frame, quad

import stillmesh as sm
from stillmesh.formats.source import Source
from stillmesh.hosts.gl.api import gl
from stillmesh.hosts.gl.targets import Target


def test_the_defaults_are_the_documented_ones():
    assert sm.Limits() == sm.Limits(meshes=1_048_576, resident_bytes=2**31, instances=16_777_216)


def test_copies_that_multiply_past_any_limit_are_refused_unmade():
    scene, frame = sm.Scene(), sm.Frame()
    scene.add_many(quad(), np.zeros((2**14, 3)))
    frame.draw_many(scene, np.zeros((2**14 + 1, 3)))
    with (
        sm.Offscreen(8, 8, limits=sm.Limits(instances=2**40)) as screen,
        pytest.raises(sm.LimitError, match="multiply out to 268,451,840 instances"),
    ):
        screen.render(frame)


@pytest.mark.parametrize("kind", [partial(sm.Offscreen, 8, 8), sm.Browser], ids=["image", "web"])
def test_one_instance_too_many_is_refused_before_any_is_made(kind, monkeypatch):
    monkeypatch.setattr("stillmesh.recording.passes.Content", None)
    block, town, frame = sm.Scene(), sm.Scene(), sm.Frame()
    block.add_many(sm.Model([quad(), quad()]), np.zeros((2**11, 3)))
    block.add(quad()).visible = False
    town.add_many(block, np.zeros((2**10, 3)))
    frame.draw_many(town, np.zeros((3, 3)))
    frame.begin_pass()
    frame.draw(town)
    frame.draw(quad())
    with kind() as screen, pytest.raises(sm.LimitError, match="needs 16,777,217 instances"):
        screen.show(frame)


def test_decoded_bytes_up_to_the_allowance():
    source = Source(None, None)
    data = source.read_stream(io.BytesIO(bytes(1000)))
    source.spend(256 * 2**20 + 100 * len(data), "the first accessor")
    with pytest.raises(sm.LoadError, match=r"the second accessor .* 268,535,457 bytes"):
        source.spend(1, "the second accessor")


def test_a_point_larger_than_the_gpus_is_drawn_at_its_most(screen, camera):
    with screen._renderer.context.current():
        most = int(gl.glGetFloatv(gl.GL_POINT_SIZE_RANGE)[1])
    frame = flat_frame(camera)
    frame.points([(0, 0, 0)], size=most + 20)
    lit = screen.render(frame, size=(most + 40, 8)).color[4, :, 0] > 0
    assert abs(lit.sum() - most) <= 2


@pytest.mark.parametrize(
    ("name", "within", "past"),
    [
        ("position", (0, -0.99e30, 0), (0, -1.01e30, 0)),
        ("scale", 0.99e30, 1.01e30),
        ("scale", 1.01e-30, 0.99e-30),
    ],
)
def test_the_magnitude_of_a_placement(name, within, past):
    frame, mesh = sm.Frame(), quad()
    assert [frame.draw(mesh, **{name: value}) for value in (within, past)] == [True, False]
    assert frame.draw_many(mesh, **{f"{name}s": [within, past]}) == 1


def test_suns():
    suns = [sm.Sun((x, -1, 0)) for x in range(5)]
    assert len(sm.Lighting(sun=suns[0], lights=suns[1:4]).lights) == 3
    with pytest.raises(ValueError, match="5 suns"):
        sm.Lighting(sun=suns[0], lights=suns[1:])


def test_a_shader_may_use_all_its_uniforms_beside_every_map(screen, camera):
    white = sm.Texture(np.ones((1, 1, 3)))
    uniforms = {"table": np.linspace(0, 1, 1024).reshape(256, 4), **dict.fromkeys("abcd", white)}
    reads = " * ".join(f"texture({name}, s.uv).r" for name in "abcd")
    shader = sm.Shader(
        fragment=f"void fragment(inout Surface s) {{ s.emissive.g = table[255].w * {reads}; }}"
    )
    maps = ["texture", *(f"{n}_texture" for n in ("normal", "occlusion", "metallic_roughness"))]
    lights = [sm.PointLight((0, 0, 1), intensity=0)]
    sun = sm.Sun((0, 0, -1), intensity=0, shadows=True)
    lighting = sm.Lighting(sun=sun, ambient=0, lights=lights, tone_mapping="none")
    frame = flat_frame(camera, lighting=lighting)
    frame.draw(quad(shader=shader, uniforms=uniforms, **dict.fromkeys(maps, white)))
    assert screen.render(frame).color[32, 32].tolist() == [0, 255, 0, 255]
    with pytest.raises(ValueError, match="5 textures"):
        sm.Material(uniforms={**uniforms, "e": white})


@pytest.mark.parametrize("samples", [2, 3, 4, 999])
def test_samples_are_rounded_up_to_4_and_down_to_the_gpus_most(samples):
    with sm.Offscreen(8, 8, samples=samples) as screen:
        screen.render(sm.Frame())
        host = screen._renderer.host
        used = [held.samples for held in host.resources.held.values() if isinstance(held, Target)]
    assert used == [4 if samples <= 4 else host.capabilities.max_samples]


def test_more_large_glyphs_than_a_texture_holds(screen, camera):
    channel = screen._renderer.planner.residency.channel
    channel.capabilities = channel.capabilities._replace(max_size=1024)
    frame = flat_frame(camera)
    frame.text("ABCDEFGHIJKLMNOP", (0, 0), size=512)
    with pytest.raises(sm.LimitError, match="glyphs need more than 1024x1024"):
        screen.render(frame)
    assert screen.render(sm.Frame(background="red")).color[0, 0].tolist() == [255, 0, 0, 255]


def test_a_window_is_refused_before_it_needs_a_display():
    with pytest.raises(ValueError, match="16385x1"):
        sm.Window(16385, 1)


def test_a_texture_in_an_html_file(tmp_path):
    def frame_with(width):
        frame = sm.Frame()
        frame.draw(quad(texture=np.ones((1, width))))
        return frame

    with sm.HtmlRecorder(tmp_path / "a.html") as recorder:
        with pytest.raises(sm.LimitError, match="4097x1"):
            recorder.show(frame_with(4097))
        recorder.show(frame_with(4096))
        assert recorder.stats.texture_bytes == 4 * 4096
    with pytest.raises(ValueError, match="1001"):
        sm.HtmlRecorder(tmp_path / "b.html", fps=1001)


def test_the_17th_copy_of_a_notebook_view_retires_the_first(monkeypatch):
    view, told = sm.Notebook(), []
    monkeypatch.setattr(view._widget, "send", told.append)
    for number in range(17):
        assert not told
        view._hear({"view": str(number), "texts": ['{"type": "lost"}']})
    assert [(news["view"], "16 copies" in news["refusal"]) for news in told] == [("0", True)]


def test_a_ply_header():
    def with_header_of(length):
        start = b"ply\nformat ascii 1.0\nelement vertex 1\n"
        start += b"property float x\nproperty float y\nproperty float z\ncomment "
        return io.BytesIO(start.ljust(length - 12, b"x") + b"\nend_header\n1 2 3\n")

    assert sm.load(with_header_of(2**20)).bounds[0].tolist() == [1, 2, 3]
    with pytest.raises(sm.LoadError, match="header"):
        sm.load(with_header_of(2**20 + 2))


def test_a_joint_past_16_bits():
    gltf = Gltf()
    joints = gltf.accessor([[65536, 0, 0, 0]] * 3, "u4")
    mesh = gltf.mesh(TRIANGLE, JOINTS_0=joints, WEIGHTS_0=[[1, 0, 0, 0]] * 3)
    gltf.node(mesh=mesh, skin=gltf.add("skins", joints=[0]))
    with pytest.raises(sm.LoadError, match="65536"):
        gltf.load()


def test_a_coordinate_in_a_model():
    def reaching(x):
        gltf = Gltf()
        gltf.node(mesh=gltf.mesh([[0, 0, 0], [x, 0, 0], [0, 1, 0]]))
        return gltf.load()

    assert reaching(0.99e30).bounds[1, 0] == pytest.approx(0.99e30)
    with pytest.raises(sm.LoadError, match=r"below 1e\+30"):
        reaching(1.01e30)
