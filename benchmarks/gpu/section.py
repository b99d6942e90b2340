"""What the parts of the report have in common."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from benchmarks.gpu.isolation import Sandbox

PROFILES = "gpu", "software"


@dataclass(frozen=True)
class Run:
    """What a section is given."""

    sandbox: Sandbox
    size: tuple[int, int]  # of the timed pictures
    out: Path


@dataclass
class Section:
    """What a section finds: its Markdown, its figures for JSON, and a line for each failure."""

    text: str
    figures: Any = None
    failures: list[str] = field(default_factory=list)
