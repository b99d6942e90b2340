"""The warp pass.

Reads: the picture of a face, and a table of where in it each pixel lies.
Writes: those pixels of the frame's picture.
"""

from collections.abc import Callable, Hashable

import numpy as np

from stillmesh.packet.layout import Blend, TextureFormat
from stillmesh.planning.encoding.encoder import Encoder
from stillmesh.planning.lenses.faces import Face, Faces
from stillmesh.planning.residency.channel import DataTexture, HostChannel
from stillmesh.planning.residency.textures import UNIT_OF
from stillmesh.recording.regions import Area
from stillmesh.world.materials.texture import Sampling

_LINEAR = Sampling("clamp", "clamp", mipmap=None)
_MOST_IDLE_RAYS = 1 << 22


class _Table:
    """A word for each pixel of the box around a face's pixels: two fixed-point numbers."""

    def __init__(self, channel: HostChannel, face: Face, size: tuple[int, int]) -> None:
        self.fraction_bits = 16 - max(face.size).bit_length()
        x, y = (face.places * (1 << self.fraction_bits)).astype(np.uint32)
        words = np.full(size[::-1], 0xFFFFFFFF, np.uint32)
        words.ravel()[face.rays] = x | y << 16
        words = words[::-1]
        columns, rows = (np.flatnonzero((words != 0xFFFFFFFF).any(axis=n)).tolist() for n in (0, 1))
        boxed = words[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
        self.box = columns[0], rows[0], *boxed.shape[::-1]
        self.texture = DataTexture(channel, TextureFormat.WORDS)
        self.texture.reserve(boxed.size, spare=0)
        self.texture.write(0, boxed.ravel())


class Warps:
    """The faces of the lenses that a screen has lately drawn through, and their tables."""

    def __init__(self, channel: HostChannel) -> None:
        self._channel = channel
        self._faces: dict[Hashable, tuple[int, Faces]] = {}  # with its last frame, oldest first
        self._tables: dict[Face, _Table] = {}

    def faces(self, key: Hashable, make: Callable[[], Faces]) -> Faces:
        faces = self._faces.pop(key)[1] if key in self._faces else make()
        self._faces[key] = self._channel.frame, faces
        return faces

    def sweep(self) -> None:
        idle = 0
        for key, (frame, faces) in reversed(list(self._faces.items())):
            if frame != self._channel.frame:
                idle += sum(max(len(face.texels), 1 << 14) for face in faces.faces)
            if idle > _MOST_IDLE_RAYS:
                for face in self._faces.pop(key)[1].faces:
                    if table := self._tables.pop(face, None):
                        table.texture.delete()

    def delete(self) -> None:
        for table in self._tables.values():
            table.texture.delete()

    def draw(
        self,
        encoder: Encoder,
        face: Face | None,
        targets: tuple[int, int],
        area: Area,
        blend: Blend,
        smooth: bool,
    ) -> None:
        """From the first target into an area of the second. With no face it is a plain copy."""
        left, bottom, width, height = area
        fraction_bits, defines = 0, {}
        if face:
            if face not in self._tables:
                self._tables[face] = _Table(self._channel, face, (width, height))
            table = self._tables[face]
            x, y, width, height = table.box
            left, bottom, fraction_bits = left + x, bottom + y, table.fraction_bits
            defines = {"SMOOTH" if smooth else "NEAREST": 1}
        encoder.begin(targets[1], (left, bottom, width, height), 0)
        programs, textures = encoder.residency.programs, encoder.residency.textures
        encoder.use(programs.simple("fill.vert", "lenses/warp.frag", **defines), 0, 0)
        encoder.command("state", blend, False, False, False, False)
        encoder.values(left, bottom, width, fraction_bits)
        encoder.bind_texture(UNIT_OF["picture"], targets[0], textures.sampler(_LINEAR))
        if face:
            encoder.bind_texture(UNIT_OF["list"], table.texture.id)
        encoder.call("fill")
