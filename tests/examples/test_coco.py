import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from model_fixtures import write_robot
from pycocotools.coco import COCO

import stillmesh as sm

SCRIPT = Path(__file__).parents[2] / "examples" / "coco_dataset.py"


def files_in(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}


# pycocotools decodes masks through an old form of `__array__`.
@pytest.mark.filterwarnings("ignore:__array__ implementation:DeprecationWarning")
def test_a_resumed_data_set_equals_one_from_ray_and_pycocotools_reads_it(tmp_path, capsys):
    robot, resumed, on_ray = write_robot(tmp_path / "robot.glb"), tmp_path / "a", tmp_path / "b"
    command = [sys.executable, Path(__file__).with_name("on_local_ray.py"), SCRIPT, on_ray, robot]
    done = subprocess.run([*command, "--images=3", "--actors=2"], capture_output=True, timeout=300)
    assert done.returncode == 0, done.stderr
    program = runpy.run_path(str(SCRIPT))
    write = program["write_data_set"]

    write(resumed, [robot], None, 2, 0, 0)
    (resumed / "labels" / "000001.json").unlink()  # as an interrupt after the picture leaves it
    capsys.readouterr()
    write(resumed, [robot], None, 3, 0, 0)

    assert capsys.readouterr().out.startswith("\r2 of 3 images\r3 of 3 images\n")
    assert files_in(resumed) == files_in(on_ray)
    with pytest.raises(SystemExit, match="another folder"):
        write(resumed, [robot], None, 3, 1, 0)
    coco = COCO(resumed / "coco.json")
    photographer = program["Photographer"]([sm.load(robot)], sm.Environment(program["SKY"]), 0)
    with photographer.screen:
        ids = photographer.shoot(0)[1].ids
    assert len(coco.imgToAnns[0]) >= 2
    for annotation in coco.imgToAnns[0]:
        mask = coco.annToMask(annotation)
        assert (mask == (ids == annotation["id"])).all()
        rows, columns = np.nonzero(mask)
        assert annotation["bbox"] == [
            columns.min(),
            rows.min(),
            np.ptp(columns) + 1,
            np.ptp(rows) + 1,
        ]
