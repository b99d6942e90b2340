"""How each renderer draws `sandbox`."""

from benchmarks.contestants import Contestant


class Scripted(Contestant):
    """Follows the changes of `self.world`, whichever frame it is asked for next.

    Working them out is the simulation's cost, so it is not timed. Nor is a jump to the frame
    before, so a timed frame always has one frame's changes.
    """

    shown = None

    def measure(self, index):
        if self.shown not in (None, index - 1):
            self.step(index - 1)
        return self.step(index)

    def step(self, index):
        self.take(self.world.changes(self.shown, index))
        self.shown = index
        return super().measure(index)

    def take(self, changes):
        """Keep the changes for `draw` to apply, in whatever form a program would have them."""
        self.changes = changes
