"""Environments and glTF's materials: how close our pictures are, and what they cost."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2] / "tests"))  # for the way that they start Chromium
