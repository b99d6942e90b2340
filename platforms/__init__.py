"""Checks of stillmesh on the browsers, drivers and systems that one Linux machine can imitate."""

import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT / "tests"))  # for the catalogue, and for starting displays
