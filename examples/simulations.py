"""Step 256 MuJoCo simulations, and save what their cameras see. It needs the `mujoco` extra.

python examples/simulations.py [folder]
"""

import sys
from pathlib import Path

import mujoco
import numpy as np
from PIL import Image

import stillmesh as sm

COUNT, SIDE, FRAMES = 256, 64, 5
LINK = """<body pos="0 0 .3"><joint type="ball" damping=".02"/>
    <geom type="capsule" fromto="0 0 0 0 0 .3" size=".05" rgba="{} 1"/>"""
CHAIN = "".join(map(LINK.format, [".9 .3 .2", ".95 .7 .2", ".2 .6 .9"])) + "</body>" * 3
model = mujoco.MjModel.from_xml_string(f"""<mujoco>
    <asset><texture name="tiles" type="2d" builtin="checker" width="64" height="64"
        rgb1=".7 .7 .7" rgb2=".5 .5 .55"/><material name="floor" texture="tiles" texrepeat="8 8"/>
    </asset><worldbody><geom type="plane" size="4 4 1" material="floor"/>
    <camera pos="0 -1.7 1.4" xyaxes="1 0 0 0 1 1.7" fovy="36"/>{CHAIN}
    <body pos=".3 0 .9"><freejoint/><geom type="box" size=".1 .1 .1" rgba=".3 .8 .4 1"/></body>
    </worldbody></mujoco>""")
simulations = [mujoco.MjData(model) for _ in range(COUNT)]
for seed, data in enumerate(simulations):
    data.qvel = np.random.default_rng(seed).normal(0, 0.8, model.nv)

folder = Path(sys.argv[1] if len(sys.argv) > 1 else "out/simulations")
folder.mkdir(parents=True, exist_ok=True)
world = sm.Model.from_mujoco(model).with_lod()
lighting = sm.Lighting(sun=sm.Sun((0.4, 0.6, -1), shadows=True), quality="low")
with sm.Offscreen(SIDE, SIDE) as screen:
    for step in range(FRAMES):
        for data in simulations:
            mujoco.mj_step(model, data, nstep=50)
        frame = sm.Frame(world.cameras[0], lighting=lighting)
        frame.draw_many(world, links=simulations, views=np.arange(COUNT))
        images = screen.render_many(frame, depth=True)  # .color is (256, 64, 64, 4)
        sheet = np.vstack([np.hstack(row) for row in np.split(images.color, 16)])
        Image.fromarray(sheet).save(folder / f"{step:02}.png")
        np.save(folder / f"{step:02}-depth.npy", images.depth)
print(f"{FRAMES * COUNT} images in {folder}")
