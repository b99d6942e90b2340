"""Every Python block of the manual runs, and every link in it leads somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import laspy
import numpy as np
import pytest
from model_fixtures import write_robot

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "benchmarks/README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"(?ms)^```python\n(.*?)^```")
# A reader closes the window; here the loop ends by itself.
PRELUDE = """
import stillmesh
_run = stillmesh.run
stillmesh.run = lambda update, frames=None, **rest: _run(update, frames=min(frames or 3, 3), **rest)
"""


def text_of(page):
    return page.read_text("utf-8")


def write_survey(path):
    """A scan with no colours."""
    survey = laspy.create(point_format=0)
    survey.x, survey.y, survey.z = np.random.default_rng(0).uniform(0, 100, (3, 1000))
    survey.write(path)


def name_of(page):
    return str(page.relative_to(ROOT))


@pytest.mark.parametrize("page", [p for p in PAGES if BLOCK.search(text_of(p))], ids=name_of)
def test_the_blocks_of_a_page_run_in_order(page, tmp_path):
    write_robot(tmp_path / "robot.glb")
    write_survey(tmp_path / "survey.laz")
    (tmp_path / "page.py").write_text("\n".join([PRELUDE, *BLOCK.findall(text_of(page))]), "utf-8")
    environment = {k: v for k, v in os.environ.items() if k not in ("DISPLAY", "WAYLAND_DISPLAY")}
    command = [sys.executable, "page.py"]
    done = subprocess.run(
        command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stderr


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.+)", text_of(page))
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?ms)^```.*?^```|`[^`\n]*`", "", text_of(page))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    listed = text_of(ROOT / "README.md")
    assert [page.name for page in ROOT.glob("docs/*.md") if f"docs/{page.name}" not in listed] == []
