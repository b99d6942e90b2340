"""One report on whether stillmesh draws right on this machine's GPU, and how fast."""

import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
# The report is about this checkout, whether or not it is installed. The catalogue is in tests.
sys.path[:0] = [str(ROOT / "src"), str(ROOT / "tests")]
