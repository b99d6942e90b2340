"""The commands take robots, and show them with Z up."""

import numpy as np
import PIL.Image
import pytest

from stillmesh.cli.main import main

FILES = {
    "mast.urdf": """<robot name="r"><link name="foot"/>
        <link name="mast"><visual><geometry><box size=".2 .2 2"/></geometry></visual></link>
        <joint name="lean" type="revolute"><parent link="foot"/><child link="mast"/>
        <limit lower="-1" upper="2"/></joint></robot>""",
    "mast.xml": """<mujoco><compiler angle="radian"/><worldbody><body name="mast">
        <joint name="lean" range="-1 2"/><geom type="box" size=".1 .1 1"/>
        </body></worldbody></mujoco>""",
}


@pytest.mark.parametrize("name", FILES)
def test_a_robot_stands_upright_and_lists_its_joints(name, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).write_text(FILES[name])

    assert main(["render", name, "--size", "80x80", "--background", "transparent"]) == 0
    assert main(["info", name]) == 0

    covered = np.array(PIL.Image.open("mast.png"))[..., 3] > 0
    assert covered.any(axis=1).sum() > 4 * covered.any(axis=0).sum() > 0
    assert "lean, -1 to 2" in capsys.readouterr().out
