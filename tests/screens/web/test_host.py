"""The JavaScript host on its own: its layout, and packets that it must refuse."""

import base64
import re
import runpy
from pathlib import Path

import catalogue
import pytest

import stillmesh as sm
from stillmesh.packet import layout
from stillmesh.packet.capabilities import Capabilities
from stillmesh.packet.writer import PacketWriter
from stillmesh.planning.output import Delivery, Output
from stillmesh.planning.planner import Planner
from stillmesh.recording.frame import seal
from stillmesh.screens.web import bundle

ROOT = Path(__file__).parents[3]
HARNESS = """
window.gl = document.createElement("canvas").getContext("webgl2");
window.bytesOf = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
window.newHost = () => new Host(gl, 1);
window.seal = (packet) => { const words = asWords(packet); words[2] = checksum(words); };
window.outcome = (host, packet) => {
  try {
    host.execute(packet);
    return "ran";
  } catch (error) {
    return error instanceof PacketError || error instanceof DeviceError ? "refused" : error.stack;
  }
};
let seed = 1;
window.below = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
window.tally = (names) => names.reduce((all, one) => ({...all, [one]: (all[one] ?? 0) + 1}), {});
"""


@pytest.fixture(scope="module")
def harness(browser):
    page = browser.new_page()  # not `open_page`, since the driver is meant to see bad calls here
    page.add_script_tag(content=bundle.script("hosts/webgl/host.js") + HARNESS)
    yield page
    page.close()


@pytest.fixture(scope="module")
def packets():
    """A first frame with its uploads, and a second without."""
    frame = sm.Frame(catalogue.CAMERA, lighting=sm.UNLIT)
    frame.draw(catalogue.card(sm.Material(texture=catalogue.pattern(4))))
    planner, made = Planner(Capabilities(2048, 4), sm.Limits(), 1), []
    for _ in range(2):
        output = Output(size=(16, 16), present=True, delivery=Delivery.WIRE)
        planner.plan(seal(frame), None, output, made.append)
    return [base64.b64encode(packet).decode() for packet in made]


def test_the_javascript_layout_is_that_of_python():
    script = runpy.run_path(str(ROOT / "scripts/write_js_layout.py"))
    assert script["TARGET"].read_text("utf-8") == script["layout_js"](), "run that script"


def test_the_hosts_mirror_each_other_and_have_every_command():
    hosts = ROOT / "src/stillmesh/hosts"
    native = {path.stem for path in (hosts / "gl").glob("[a-z]*.py")}
    assert native <= {path.stem for path in (hosts / "webgl").glob("*.js")}
    source = "".join((hosts / "webgl" / name).read_text() for name in ("resources.js", "passes.js"))
    assert set(layout.COMMANDS) <= set(re.findall(r"(?m)^  (\w+)\(", source))


def test_every_truncation_and_corruption_is_refused_and_leaves_the_host_usable(harness, packets):
    script = """([first]) => {
      const packet = bytesOf(first), host = newHost(), outcomes = [];
      for (let end = 0; end < packet.length; end++) {
        outcomes.push(outcome(host, packet.subarray(0, end)));
      }
      for (let round = 0; round < 3000; round++) {
        const damaged = packet.slice(), start = round < 200 ? round : below(packet.length - 8);
        const length = round < 200 ? 1 : 1 + below(8);
        for (let at = start; at < start + length; at++) damaged[at] ^= 1 + below(255);
        outcomes.push(outcome(host, damaged));
      }
      const result = [tally(outcomes), host.resources.held.size, outcome(host, packet)];
      host.delete();
      return result;
    }"""
    refused = len(base64.b64decode(packets[0])) + 3000
    assert harness.evaluate(script, packets) == [{"refused": refused}, 0, "ran"]


def test_corruption_under_a_right_checksum_is_refused_or_harmless(harness, packets):
    script = """([first, second]) => {
      const host = newHost(), outcomes = [];
      host.execute(bytesOf(first));
      for (let round = 0; round < 1500; round++) {
        const packet = bytesOf(second), words = new Uint32Array(packet.buffer);
        words[4 + below(words[4] + 3)] = [below(24), 2 ** 31 + below(9), 2 ** 32 - 1][below(3)];
        seal(packet);
        outcomes.push(outcome(host, packet));
      }
      host.delete();
      while (gl.getError());
      return [tally(outcomes), gl.isContextLost()];
    }"""
    outcomes, lost = harness.evaluate(script, packets)
    assert set(outcomes) == {"ran", "refused"} and outcomes["refused"] > 500 and not lost


@pytest.mark.parametrize(
    "commands",
    [
        [("target", 2, layout.TargetKind.SENSOR, 8, 8, 1)],
        [("target", 2, layout.TargetKind.COLOR, 8, 8, 999)],
        [("texture", 2, 0, 1 << 20, 1, 0)],
        [
            ("texture", 2, 0, 1, 1, 0),
            ("texture_data", 2, bytes([0] * 8 + [2, 0, 0, 0] * 2), bytes(16)),
        ],
        [("arena", 2, 0, 28, 4), ("arena_data", 2, 0, 4, bytes(28))],
        [("block", 2, bytes(16388))],
        [("program", 2, 0, b"nonsense", b"nonsense")],
        [("delete", 2)],
        [("fill",)],
    ],
    ids=lambda commands: commands[-1][0],
)
def test_a_well_formed_packet_that_asks_the_impossible_is_refused(harness, commands):
    made = []
    writer = PacketWriter(made.append, 1)
    for command in commands:
        writer.resource(*command)
    writer.flush(ends_frame=True)
    encoded = base64.b64encode(made[0]).decode()
    assert harness.evaluate("text => outcome(newHost(), bytesOf(text))", encoded) == "refused"


def test_vertices_past_the_gpus_highest_index_are_refused(harness):
    script = """() => [2 ** 24 - 1, 2 ** 24].map((vertex) => {
      gl.getParameter = () => 2 ** 24 - 1; // the least that WebGL2 allows
      const arena = new Arena(gl, 0);
      delete gl.getParameter;
      arena.resize(28, 4);
      arena.sizes[0] = 2 ** 30; // as if it were large
      try {
        arena.write(0, 28 * vertex, new Uint8Array(28));
        return "written";
      } catch (error) {
        return error.message;
      } finally {
        arena.delete();
        while (gl.getError());
      }
    })"""
    last, past = harness.evaluate(script)
    assert last == "written" and "16,777,216 vertices" in past
