"""The programs that one host holds, and which revision of each custom shader it can trust."""

import weakref
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field

from stillmesh import shaders
from stillmesh.core.tracking import Lease
from stillmesh.packet.capabilities import ShaderReport
from stillmesh.planning.encoding.hooks import hook_source, interface_of, readable_log
from stillmesh.planning.encoding.variants import Variant, surface_features
from stillmesh.planning.residency.channel import HostChannel
from stillmesh.world.instances.part import Part
from stillmesh.world.materials.shader import ShaderRevision


@dataclass(slots=True)
class _Group:
    """The programs of one revision. They work or fail together."""

    number: int
    revision: weakref.ref[ShaderRevision]
    family: weakref.ref[Lease]
    sources: tuple[str, str]
    programs: dict[Hashable, int] = field(default_factory=dict)
    compiled: bool = False
    failed: bool = False


class Programs:
    """Compiles each variant at its first use."""

    def __init__(self, channel: HostChannel) -> None:
        self.version = 0  # rises when choices made earlier may no longer hold
        self._channel = channel
        self._built_in: dict[Hashable, int] = {}
        self._groups: dict[int, _Group] = {}  # by revision, in order of first use
        self._last_group = 0
        self._tuned: dict[tuple[int, ...], tuple[int, set[int | None]]] = {}

    def simple(self, vertex: str, fragment: str, **defines: int) -> int:
        key = (vertex, fragment, *defines.items())
        if key not in self._built_in:
            self._built_in[key] = self._make(0, (vertex, fragment), defines, ("", ""))
        return self._built_in[key]

    def surface(self, part: Part, variant: Variant) -> tuple[int, ...]:
        """Three programs to try in turn: the latest hooks, the last good ones, and none."""
        if variant.is_optional:
            # The general program is compiled at once too. It serves whatever these draws come to
            # read after the frame that first tunes it.
            general = self.surface(part, variant._replace(reads=None, is_optional=False))
            frame, known = self._tuned.setdefault(general, (self._channel.frame, set()))
            if frame != self._channel.frame and variant.reads not in known:
                return general
            known.add(variant.reads)
        choices = []
        if revision := part.material.revision:
            group = self._groups.get(revision.id) or self._add_group(revision)
            tried = [group, None if group.compiled and not group.failed else self._last_good(group)]
            choices = [self._hooked(g, part, variant) for g in tried if g and not g.failed]
        defines = surface_features(part, variant, (False, False))
        return (*choices, self.simple("surface.vert", "surface.frag", **defines), 0, 0)[:3]

    def take_reports(self, reports: Iterable[ShaderReport]) -> None:
        by_number = {group.number: group for group in self._groups.values()}
        for number, error in sorted(reports, key=lambda report: report.error is None):
            group = by_number.get(number)
            if group is None or group.failed or (group.compiled and error is None):
                continue
            group.compiled, group.failed = True, error is not None
            self.version += 1
            self._channel.version += 1
            if revision := group.revision():
                revision.report(None if error is None else readable_log(error))

    def errors(self) -> list[str]:
        """The messages of the shaders whose newest source this host could not compile."""
        newest = {id(group.family()): group for _, group in sorted(self._groups.items())}
        revisions = [group.revision() for group in newest.values() if group.failed]
        return [revision.status.message for revision in revisions if revision]

    def free_dead(self) -> None:
        for key, group in list(self._groups.items()):
            if group.revision() is None and not (
                group.family() and self._last_good(group) is group
            ):
                for program in self._groups.pop(key).programs.values():
                    self._channel.delete(program)
                    self._tuned = {k: each for k, each in self._tuned.items() if program not in k}
                self.version += 1

    def _add_group(self, revision: ShaderRevision) -> _Group:
        self._last_group += 1
        owners = weakref.ref(revision), weakref.ref(revision.family)
        group = _Group(self._last_group, *owners, (revision.vertex, revision.fragment))
        self._groups[revision.id] = group
        return group

    def _last_good(self, relative: _Group) -> _Group | None:
        family = relative.family()
        good = [
            (key, group)
            for key, group in self._groups.items()
            if group.compiled and not group.failed and group.family() is family
        ]
        return max(good)[1] if good else None

    def _hooked(self, group: _Group, part: Part, variant: Variant) -> int:
        vertex, fragment = group.sources
        defines = surface_features(part, variant, (bool(vertex), bool(fragment)))
        key = (*defines.items(), interface_of(part.material))
        if key not in group.programs:
            hooks = (
                hook_source(vertex, "vertex", part.material),
                hook_source(fragment, "fragment", part.material),
            )
            group.programs[key] = self._make(
                group.number, ("surface.vert", "surface.frag"), defines, hooks
            )
        return group.programs[key]

    def _make(
        self, group: int, files: tuple[str, str], defines: dict[str, int], hooks: tuple[str, str]
    ) -> int:
        values = {**defines, "WIDTH_BITS": self._channel.width_bits}
        if self._channel.capabilities.shifts_points:
            values["SHIFTED_POINTS"] = 1
        head = "".join(f"#define SM_{name} {value}\n" for name, value in values.items())
        sources = (
            (head + shaders.source(file, defines).replace("SM_HOOK_SOURCE", hook)).encode(
                "utf-8", "replace"
            )
            for file, hook in zip(files, hooks, strict=True)
        )
        id = self._channel.new_id()
        self._channel.writer.resource("program", id, group, *sources)
        return id
