"""The same frames in stillmesh's live page."""

from benchmarks.contestants import with_stillmesh_webgl
from benchmarks.contestants.sandbox.with_stillmesh import Recorded


class WebGl(Recorded, with_stillmesh_webgl.WebGl):
    pass
