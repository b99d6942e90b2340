"""What a check finds."""

from typing import NamedTuple


class Outcome(NamedTuple):
    """What ran, in a few words, and a line for each thing that went wrong."""

    summary: str
    failures: list[str]

    def then(self, other: "Outcome") -> "Outcome":
        """The outcome of both checks together."""
        return Outcome(f"{self.summary}; {other.summary}", self.failures + other.failures)
