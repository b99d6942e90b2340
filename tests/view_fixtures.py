"""A small robot, and the comparison of a batch with single renders."""

import io

import numpy as np

import stillmesh as sm

SENSORS = {"depth": True, "ids": True, "normals": True}
ARM = b"""<robot name="arm">
  <link name="base"><visual><geometry><sphere radius=".4"/></geometry></visual></link>
  <link name="upper"><visual><origin xyz=".6 0 0"/><geometry><box size="1 .3 .3"/></geometry>
    <material name="red"><color rgba="1 0 0 1"/></material></visual></link>
  <link name="lower"><visual><origin xyz=".4 0 0"/><geometry><box size=".8 .2 .5"/></geometry>
    <material name="blue"><color rgba="0 .3 1 1"/></material></visual></link>
  <joint name="shoulder" type="continuous"><parent link="base"/><child link="upper"/>
    <axis xyz="0 0 1"/></joint>
  <joint name="elbow" type="continuous"><parent link="upper"/><child link="lower"/>
    <origin xyz="1.1 0 0"/><axis xyz="0 1 1"/></joint></robot>"""


def arm():
    return sm.load(io.BytesIO(ARM))


def links_of(model, joints):
    return np.array([list(model.pose(joints=each).matrices.values()) for each in joints])


def assert_views(images, singles, edges=0.004):
    """Each view equals its single render, but for rounding and for a few pixels on edges."""
    assert len(images) == len(singles)
    assert any((each.color != each.color[0, 0]).any() for each in singles), "all are blank"
    for index, (ours, theirs) in enumerate(zip(images, singles, strict=True)):
        off = {"color": np.abs(ours.color.astype(int) - theirs.color).max(axis=2) > 2}
        if theirs.depth is not None:
            off["depth"] = ~np.isclose(ours.depth, theirs.depth, rtol=1e-3, atol=1e-4)
        if theirs.ids is not None:
            off["ids"] = ours.ids != theirs.ids
        if theirs.normals is not None:
            off["normals"] = np.abs(ours.normals - theirs.normals).max(axis=2) > 0.02
        for name, wrong in off.items():
            assert wrong.mean() <= edges, f"{wrong.sum()} pixels of view {index}'s {name} differ"
