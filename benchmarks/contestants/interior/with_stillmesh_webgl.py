"""The same frames in stillmesh's live page."""

from benchmarks.contestants import with_stillmesh_webgl
from benchmarks.contestants.interior.with_stillmesh import Recorder


class WebGl(with_stillmesh_webgl.WebGl):
    recording = Recorder
