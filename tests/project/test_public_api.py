import importlib.util
from pathlib import Path

ROOT = Path(__file__).parents[2]
spec = importlib.util.spec_from_file_location("api_reference", ROOT / "scripts/api_reference.py")
api = importlib.util.module_from_spec(spec)
spec.loader.exec_module(api)


def test_public_names_and_signatures_are_the_pinned_ones():
    assert api.pins().splitlines() == (ROOT / "tests/public_api.txt").read_text().splitlines()


def test_the_reference_is_up_to_date_and_leaves_nothing_unexplained():
    assert api.reference() == (ROOT / "docs/api.md").read_text("utf-8")
    members = [member for owner in api.public_things() for member in api.members(owner)]
    assert [heading for heading, text in members if not text] == []


def test_what_calls_return_can_be_named_in_annotations(camera):
    sm = api.sm
    scene, box, frame = sm.Scene(), sm.Mesh.box(), sm.Frame(camera)
    frame.draw(box)
    assert type(scene.add(box)) is sm.Handle
    assert type(scene.add_many(box, [(0, 0, 0)])) is sm.ManyHandle
    assert type(sm.Model([box]).pose()) is sm.Pose
    assert type(frame.pick((32, 32), (64, 64))) is sm.Hit
    assert type(sm.devices()[0]) is sm.Device
