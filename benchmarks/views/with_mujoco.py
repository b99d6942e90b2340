"""`mujoco.Renderer`, with each part as the geom of a body that is placed directly."""

import mujoco
import numpy as np

from benchmarks.scenes import view
from benchmarks.scenes.shapes import unit
from benchmarks.views.robot import CAMERA


def _text(numbers):
    return " ".join(map(str, np.ravel(numbers).tolist()))


class Mujoco:
    """Its shadows and antialiasing are off. It draws twice for a view: colour, then depth."""

    def __init__(self, parts, side, count):
        back = unit(np.subtract(CAMERA.eye, CAMERA.target))
        right = unit(np.cross((0, 1, 0), back))
        meshes = bodies = ""
        for index, part in enumerate(parts):
            arrays = f'vertex="{_text(part.positions)}" normal="{_text(part.normals)}"'
            meshes += f'<mesh name="{index}" {arrays} face="{_text(part.triangles)}"/>'
            color = _text(part.colors[0] / 255)
            bodies += f'<body><geom type="mesh" mesh="{index}" rgba="{color}"/></body>'
        self.model = mujoco.MjModel.from_xml_string(f"""<mujoco>
            <visual><quality offsamples="0" shadowsize="0"/><headlight active="0"/>
            <map znear="{CAMERA.near}" zfar="{CAMERA.far}"/></visual><statistic extent="1"/>
            <asset>{meshes}</asset><worldbody>{bodies}
            <light directional="true" castshadow="false" dir="{_text(view.SUN)}" specular="0 0 0"
                diffuse="{_text([view.INTENSITY] * 3)}" ambient="{_text([view.AMBIENT] * 3)}"/>
            <camera pos="{_text(CAMERA.eye)}" xyaxes="{_text([right, np.cross(back, right)])}"
                fovy="{view.FOV}"/></worldbody></mujoco>""")
        self.data = mujoco.MjData(self.model)
        mujoco.mj_forward(self.model, self.data)
        # The compiler moves each mesh to its own centre, and keeps the offset in the geom.
        self.offsets = np.tile(np.eye(4), (len(parts), 1, 1))
        self.offsets[:, :3, :3] = self.data.geom_xmat.reshape(-1, 3, 3)
        self.offsets[:, :3, 3] = self.data.geom_xpos
        self.renderer, self.side = mujoco.Renderer(self.model, side, side), side

    def render(self, links):
        color = np.empty((len(links), self.side, self.side, 3), np.uint8)
        depth = np.empty(color.shape[:3], np.float32)
        for index, geoms in enumerate(links @ self.offsets):
            self.data.geom_xpos[:] = geoms[:, :3, 3]
            self.data.geom_xmat[:] = geoms[:, :3, :3].reshape(-1, 9)
            self.renderer.update_scene(self.data, 0)
            self.renderer.render(out=color[index])
            self.renderer.enable_depth_rendering()
            self.renderer.render(out=depth[index])
            self.renderer.disable_depth_rendering()
        depth[depth > 0.99 * CAMERA.far] = np.inf
        return color, depth

    def close(self):
        self.renderer.close()
