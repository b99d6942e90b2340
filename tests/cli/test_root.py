"""Models whose textures lie outside their folder, on the command line."""

import re

import PIL.Image
import pytest
from model_fixtures import png_bytes

from stillmesh.cli.main import main

RENDER = "render models/card.obj -o out.png --size 32x32 --lighting none --camera front"


@pytest.fixture(autouse=True)
def asset_pack(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("models", "images"):
        (tmp_path / name).mkdir()
    (tmp_path / "images/skin.png").write_bytes(png_bytes([[(220, 120, 30)]]))
    (tmp_path / "models/card.mtl").write_text("newmtl m\nmap_Kd ../images/skin.png\n")
    (tmp_path / "models/card.obj").write_text(
        "mtllib card.mtl\nv 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nvt 0 0\nusemtl m\nf 1/1 2/1 3/1 4/1\n"
    )


@pytest.mark.parametrize("first_try", ["", "--root images"])
def test_the_folder_that_the_warning_names_brings_the_texture(capsys, first_try):
    assert main(f"{RENDER} {first_try}".split()) == 0
    folder = re.search("pass (.+) as root=.* --root", capsys.readouterr().err)[1]
    assert main([*RENDER.split(), "--root", folder]) == 0
    assert capsys.readouterr().err == ""
    with PIL.Image.open("out.png") as picture:
        assert picture.getpixel((16, 16)) == (220, 120, 30, 255)


def test_info_takes_a_root_and_a_wrong_one_is_refused(capsys):
    assert main(["info", "models/card.obj", "--root", "."]) == 0
    assert re.search(r"textures +1", capsys.readouterr().out)
    with pytest.raises(SystemExit):
        main(["view", "models/card.obj", "--root", "nowhere"])
    assert "'nowhere' is not a folder" in capsys.readouterr().err
