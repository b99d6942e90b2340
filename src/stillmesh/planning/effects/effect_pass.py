"""One pass's batches, ready to be drawn more than once and into other targets."""

from collections.abc import Callable, Hashable
from typing import NamedTuple

from stillmesh.packet.layout import TargetKind
from stillmesh.planning.batching.batch import Batch
from stillmesh.planning.encoding.encoder import Encoder
from stillmesh.planning.encoding.variants import PassFeatures
from stillmesh.planning.output import Output
from stillmesh.planning.passes.context import PassContext
from stillmesh.world.instances.facts import STROKE
from stillmesh.world.instances.rows import FADED
from stillmesh.world.materials.snapshot import BLENDED, CATCHES, TRANSMITS

# Which batches each subset takes, by their traits. A faded draw counts as blended.
_SUBSETS: dict[str, Callable[[int], object]] = {
    "all": lambda traits: True,
    "opaque": lambda traits: not traits & BLENDED,
    "blended": lambda traits: traits & BLENDED,
    "glass": lambda traits: traits & TRANSMITS,
    "not glass": lambda traits: not traits & TRANSMITS,
    "occluding": lambda traits: traits & CATCHES or not traits & (BLENDED | TRANSMITS | STROKE),
}


class EffectPass(NamedTuple):
    """What every effect needs of the pass that it is part of."""

    encoder: Encoder
    output: Output
    context: PassContext
    picture: int

    @property
    def size(self) -> tuple[int, int]:
        return self.context.area[2:]

    def batches(self, subset: str) -> list[Batch]:
        """One of `_SUBSETS`. The list is reused while the pass's is, so its commands are kept."""
        visibility = self.context.visibility
        whole, some = visibility.subsets.get(subset, (None, []))
        if whole is not visibility.batches:
            some = [each for each in visibility.batches if _SUBSETS[subset](_traits(each))]
            visibility.subsets[subset] = visibility.batches, some
        return some

    def draw(self, subset: str, features: PassFeatures, role: Hashable) -> None:
        if batches := self.batches(subset):
            self.encoder.draw(batches, self.context.drawing(features), (role, self.context.role))

    def draw_again(self, subset: str, features: PassFeatures, role: Hashable) -> None:
        """Draw batches that another draw counts in the stats."""
        stats = self.encoder.stats
        counts = stats.instances, stats.vertices, stats.triangles
        self.draw(subset, features, role)
        stats.instances, stats.vertices, stats.triangles = counts

    def target(
        self, name: Hashable, kind: TargetKind, size: tuple[int, int], samples: int = 1
    ) -> int:
        """The id of a scratch target. Passes of one size share it, since they run in turn."""
        return self.encoder.targets.get((name, size, samples), kind, size, samples).id

    def return_to_picture(self) -> None:
        self.encoder.begin(self.picture, self.context.area, 0)


def _traits(batch: Batch) -> int:
    own: int = batch.placement.source.items.traits.item(batch.leaf)
    return own | BLENDED * bool(batch.flags & FADED)
