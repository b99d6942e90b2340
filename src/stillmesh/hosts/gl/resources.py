"""The commands that make, fill and delete resources."""

from typing import Any

import numpy as np

from stillmesh.errors import DeviceError
from stillmesh.hosts.gl.api import refuse, require
from stillmesh.hosts.gl.buffers import Arena, Block
from stillmesh.hosts.gl.programs import Program
from stillmesh.hosts.gl.targets import Target
from stillmesh.hosts.gl.textures import Sampler, Texture
from stillmesh.packet.capabilities import Capabilities, ShaderReport


class Resources:
    """Holds the GL objects by id, and runs the resource commands with one method for each."""

    def __init__(self, capabilities: Capabilities) -> None:
        self.held: dict[int, Any] = {}
        self.failed_groups: set[int] = set()
        self.reports: list[ShaderReport] = []
        self._capabilities = capabilities

    def get(self, id: int, kind: type | tuple[type, ...]) -> Any:
        """The resource with this id, which must be of this class."""
        resource = self.held.get(id)
        if not isinstance(resource, kind):
            refuse("a resource that this host does not hold")
        return resource

    def arena(self, id: int, vertex_format: int, vertex_bytes: int, index_bytes: int) -> None:
        if id not in self.held:
            self._hold(id, Arena(vertex_format))
        self.get(id, Arena).resize(vertex_bytes, index_bytes)

    def arena_data(self, id: int, is_index: int, offset: int, data: memoryview) -> None:
        arena = self.get(id, Arena)
        if is_index:  # OpenGL 3.3 would read past the vertices; WebGL2 checks this itself
            require(offset % 4 == 0 and len(data) % 4 == 0, "part of an index")
            highest = np.frombuffer(data, "<u4").max(initial=0)
            require(highest < arena.sizes[0] // arena.stride, "a vertex past its buffer")
        arena.write(is_index, offset, data)

    def texture(self, id: int, texture_format: int, width: int, height: int, mipmaps: int) -> None:
        self._check_size(width, height)
        self._hold(id, Texture(texture_format, width, height, mipmaps)).allocate()

    def texture_data(self, id: int, rects: memoryview, data: memoryview) -> None:
        self.get(id, Texture).write(rects, data)

    def sampler(self, id: int, *settings: int) -> None:
        self._hold(id, Sampler(*settings))

    def block(self, id: int, data: memoryview) -> None:
        (self.get(id, Block) if id in self.held else self._hold(id, Block())).write(data)

    def program(self, id: int, group: int, vertex: memoryview, fragment: memoryview) -> None:
        program = self._hold(id, Program(group))
        program.build(vertex, fragment)
        if program.error is not None:
            self.failed_groups.add(group)
            if not group:
                raise DeviceError(f"The driver refused a built-in shader:\n{program.error}")
        if group:
            self.reports.append(ShaderReport(group, program.error))

    def target(self, id: int, kind: int, width: int, height: int, samples: int) -> None:
        self._check_size(width, height)
        require(samples <= self._capabilities.max_samples, "too many samples")
        self._hold(id, Target(kind, width, height, samples)).allocate()

    def delete(self, id: int) -> None:
        resource = self.get(id, object if id in self.held else ())
        del self.held[id]
        resource.delete()
        if isinstance(resource, Program) and resource.group in self.failed_groups:
            groups = (other.group for other in self.held.values() if isinstance(other, Program))
            self.failed_groups.intersection_update(groups)

    def _hold(self, id: int, resource: Any) -> Any:
        if id in self.held:
            self.delete(id)
        self.held[id] = resource
        return resource

    def _check_size(self, width: int, height: int) -> None:
        fits = min(width, height) > 0 and max(width, height) <= self._capabilities.max_size
        require(fits, "an image of an impossible size")
