"""Writing a frame's commands, leaving out state that the host has already."""

from collections.abc import Hashable
from typing import Any

from stillmesh.packet.layout import (
    BLOCK_BINDINGS,
    BLOCKS,
    CUTS_BLOCK,
    MAIN_CAMERA_ID,
    Blend,
    TargetKind,
)
from stillmesh.planning.batching.batch import Batch
from stillmesh.planning.culling.view import View
from stillmesh.planning.encoding import blocks
from stillmesh.planning.encoding.draw_list import DrawList
from stillmesh.planning.encoding.setups import Drawing
from stillmesh.planning.encoding.variants import PassKind
from stillmesh.planning.output import Delivery, Output
from stillmesh.planning.residency.channel import Block, HostChannel
from stillmesh.planning.residency.store import Residency
from stillmesh.planning.residency.textures import UNIT_OF

_BINDING_OF = {name: binding for binding, name in enumerate(BLOCK_BINDINGS)}
_ZEROS = bytes(16 * max(sum(members.values()) for members in BLOCKS.values()))


class _MainCamera(Block):
    """The first pass's camera block, which keeps its id for as long as the host lives."""

    def __init__(self, channel: HostChannel) -> None:
        super().__init__(channel, MAIN_CAMERA_ID)

    def delete(self) -> None:
        pass


class _Zeros(Block):
    """Stands behind the blocks that a program names but does not read."""

    bound_at = -1  # the channel's version


class Encoder:
    """Lasts for one frame."""

    def __init__(self, residency: Residency, delivery: Delivery) -> None:
        self.residency = residency
        self.channel = residency.channel
        self.stats, self.profile = self.channel.stats, self.channel.profile
        self.transient, self.targets = residency.transient, residency.targets
        self._write = self.channel.writer.draw
        self._set: dict[Hashable, tuple[Any, ...]] = {}
        self._main_camera = self.transient.get("main camera", _MainCamera)
        self._is_at_hand = delivery is Delivery.DIRECT
        if not self._is_at_hand:  # a player may have steered it
            self._main_camera.forget()

    def command(self, name: str, *fields: Any, slot: Hashable = None) -> None:
        """Write a command that sets state, unless it is so already."""
        if self._set.get((name, slot)) != fields:
            self._set[name, slot] = fields
            self._write(name, *fields)

    def bind_block(self, name: str, id: int) -> None:
        self.command("bind_block", _BINDING_OF[name], id, slot=_BINDING_OF[name])

    def upload_block(self, name: str, role: Hashable, data: bytes) -> None:
        self.bind_block(name, self.transient.get((name, role), Block).upload(data))

    def bind_texture(self, unit: int, id: int, sampler: int = 0) -> None:
        self.command("bind_texture", unit, id, sampler, slot=unit)

    def use(self, *programs: int) -> None:
        self.command("use", *programs)

    def values(self, *values: int) -> None:
        self._write("values", *values, *(0,) * (8 - len(values)))

    def call(self, name: str, *fields: Any) -> None:
        self._write(name, *fields)
        self.stats.draw_calls += 1

    def begin(
        self, target: int, area: tuple[int, ...], clear: int, color: tuple[float, ...] = (0,) * 4
    ) -> None:
        if not self._set:  # drivers want a buffer behind every block, read or not
            zeros = self.transient.get("zeros", _Zeros)
            # A host at hand keeps its bindings, until something that was bound is deleted. Only
            # root blocks can be deleted later in the frame.
            is_kept = self._is_at_hand and zeros.bound_at == self.channel.version
            zeros.bound_at = self.channel.version
            for name in ("Root",) if is_kept else BLOCKS:
                self.bind_block(name, zeros.upload(_ZEROS))
        self._write("begin", target, *area, clear, *color)

    def viewport(self, area: tuple[int, ...]) -> None:
        """Map the view to `area`, but go on drawing only where `begin` said."""
        self._write("viewport", *area)

    def fill(
        self, fragment: str, picture: int, values: tuple[int, ...] = (), **defines: int
    ) -> None:
        """Run a fragment shader over the viewport, reading the picture of a target."""
        self.use(self.residency.programs.simple("fill.vert", fragment, **defines), 0, 0)
        self.command("state", Blend.NONE, False, False, False, False)
        if values:
            self.values(*values)
        self.bind_texture(UNIT_OF["picture"], picture)
        self._write("fill")

    def bind_camera(self, view: View, role: Hashable) -> None:
        """Role 0 is the first pass's, whose block a player may steer."""
        view.block = view.block or blocks.camera_block(view)
        if role:
            self.upload_block("Camera", role, view.block)
        else:
            self.bind_block("Camera", self._main_camera.upload(view.block))

    def target(self, kind: TargetKind, output: Output, samples: int = 1) -> int:
        """A render target of the output's size."""
        # Images of several sizes are often taken in turn. A window has one size at a time.
        role = kind, output.present or output.is_resizable or output.size, output.subview
        return self.targets.get(role, kind, output.size, samples).id

    def resolve(self, target: int) -> None:
        self._write("resolve", target)

    def start_driver(self) -> None:
        """Let a software driver at hand fill the pixels so far, while planning goes on."""
        if self._is_at_hand and self.profile.flush_triangles:
            self._write("flush")
            self.flush(ends_frame=False)

    def flush(self, *, ends_frame: bool) -> None:
        if ends_frame:
            self.targets.sweep()
        self.channel.writer.flush(ends_frame=ends_frame)
        self._set.clear()

    def draw(self, batches: list[Batch], drawing: Drawing, role: Hashable) -> None:
        """`role` names these batches among those of the frame, and in the next frame too."""
        script = self.transient.get(("draws", role), DrawList).script(
            self.residency, batches, drawing
        )
        known = self._set
        if drawing.features.cuts and drawing.viewpoint:
            planes = blocks.cuts_block(drawing.viewpoint.cuts, drawing.view)
            self.upload_block(CUTS_BLOCK, drawing.view.origin.tobytes(), planes)
        self.channel.writer.draw_all(
            [command for key, command in script.opening.items() if known.get(key) != command[1]]
        )
        self.channel.writer.draw_all(script.packed())
        known.update(script.state)
        stats = self.stats
        stats.draw_calls += script.calls
        if drawing.features.kind is PassKind.COLOR:
            stats.instances += script.instances
            stats.vertices += script.vertices
            stats.triangles += script.triangles
