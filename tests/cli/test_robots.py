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


def test_info_lists_every_link_and_keeps_the_decimals_of_a_map_grid(tmp_path, capsys):
    box = '<visual><origin xyz="5400000 0 0"/><geometry><box size=".5 1 1"/></geometry></visual>'
    chain = "".join(
        f'<link name="l{n + 1}"/><joint name="j{n}" type="continuous">'
        f'<parent link="l{n}"/><child link="l{n + 1}"/></joint>'
        for n in range(20)
    )
    path = tmp_path / "chain.urdf"
    path.write_text(f'<robot name="r"><link name="l0">{box}</link>{chain}</robot>')

    assert main(["info", str(path)]) == 0

    output = capsys.readouterr().out
    assert "links      " + ", ".join(f"l{n}" for n in range(21)) in output
    assert "(5399999.750, -0.5, -0.5) to (5400000.250, 0.5, 0.5)" in output
