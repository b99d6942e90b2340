"""Putting the city together."""

from dataclasses import replace
from importlib.resources import files
from random import Random
from typing import Literal

import numpy as np

import stillmesh as sm
from stillmesh.demo import plan
from stillmesh.demo.boxes import GLOWING, BoxBuilder
from stillmesh.demo.buildings import build_block
from stillmesh.demo.glow import halos
from stillmesh.demo.sky import HAZE, build_sky
from stillmesh.demo.traffic import Traffic
from stillmesh.demo.waterfront import DECK, build_waterfront, lamp_places

_DETAIL_WITHIN, _VISIBLE_WITHIN = 520, 2500
_REFLECTED_WITHIN = 520  # of the middle of the river
_LAMP_HEIGHT, _LAMP_COLOR = 9.0, (1.0, 0.7, 0.4)


class City:
    """The demo's scenes and lights. They are built once; a frame uploads only the cars' places."""

    def __init__(self, quality: Literal["low", "medium", "high"]) -> None:
        self._sky, self._scene, self._reflection = build_sky(), sm.Scene(), sm.Scene()
        self._facade = sm.Material(shader=_shader("facade"))
        self._mirrored = sm.Material(
            shader=_shader("facade", "#define REFLECTED\n"), lit=False, casts_shadows=False
        )
        self._water = sm.Material(
            shader=_shader("water"), lit=False, blend="alpha", casts_shadows=False
        )
        self._river = sm.Mesh.plane((2 * plan.HORIZON, DECK[1]))
        self._traffic = Traffic(replace(self._facade, casts_shadows=False))
        self.vertex_count = 0
        self._add_buildings()
        self._add_ground()
        self._lighting = sm.Lighting(
            sun=sm.Sun((0.62, -0.5, 0.6), color="#9db8ff", intensity=0.62, shadows=True),
            ambient="#333b60",
            lights=self._add_lamps(),
            fog=sm.Fog(np.array(HAZE) / 255, 640, _VISIBLE_WITHIN),
            tone_mapping="all",
            quality=quality,
        )

    def frame(self, time: float, camera: sm.Camera | None) -> sm.Frame:
        frame = sm.Frame(camera, lighting=sm.UNLIT, background=np.array(HAZE) / 255)
        frame.draw(self._sky)
        frame.begin_pass(lighting=self._lighting)
        frame.draw(self._scene)
        self._traffic.draw(frame, time)
        clock = {"time": time % (200 * np.pi)}  # a whole number of every ripple's periods
        mirrored = replace(self._mirrored, uniforms=clock)
        frame.draw(
            self._reflection, (0, 2 * plan.WATER_LEVEL, 0), scale=(1, -1, 1), material=mirrored
        )
        level = 0, plan.WATER_LEVEL, plan.MIDSTREAM
        frame.draw(self._river, level, material=replace(self._water, uniforms=clock))
        return frame

    def _add_buildings(self) -> None:
        boxes, random, centers = BoxBuilder(), Random(7), plan.block_centers()
        for x, z in centers.tolist():
            boxes.group += 1
            build_block(boxes, x, z, random)
        levels = boxes.meshes(self._facade), boxes.meshes(self._facade, fine=False)
        for fine, coarse, z in zip(*levels, centers[:, 1], strict=True):
            self._scene.add(sm.Lod([fine, coarse], [_DETAIL_WITHIN]))
            self.vertex_count += len(fine.positions)
            if abs(z - plan.MIDSTREAM) < _REFLECTED_WITHIN + coarse.bounds[1, 1]:
                self._reflection.add(coarse)
        boxes = BoxBuilder()
        build_waterfront(boxes)
        for mesh in boxes.meshes(self._facade):
            self._scene.add(mesh)
            self._reflection.add(mesh)

    def _add_ground(self) -> None:
        street = sm.Material(
            shader=_shader("street"), uniforms={"pitch": plan.PITCH}, casts_shadows=False
        )
        middle = plan.MIDSTREAM
        bank = sm.Mesh.plane((2 * plan.HORIZON, plan.HORIZON), material=street)
        for side in (-1, 1):
            self._scene.add(bank, (0, 0, middle + side * (DECK[1] + plan.HORIZON) / 2))
        for x in plan.BRIDGES:
            self._scene.add(sm.Mesh.plane(DECK, material=street), (x, 0, middle))

    def _add_lamps(self) -> list[sm.PointLight]:
        kerb = plan.PITCH / 2 - 10
        around = np.array([(-kerb, 0), (0, kerb), (kerb, -kerb)])
        inland = np.insert((plan.block_centers()[:, None] + around).reshape(-1, 2), 1, 0, axis=1)
        waterside = lamp_places()
        feet, up = np.vstack([inland, waterside]), np.array([0, _LAMP_HEIGHT, 0])
        post = BoxBuilder()
        post.box((0, 0, 0), (0.4, _LAMP_HEIGHT, 0.4), (90, 94, 104), taper=0.6, fine=True)
        post.box((0, _LAMP_HEIGHT, 0), (1.1, 0.7, 1.1), (255, 226, 170), GLOWING)
        material = replace(self._facade, casts_shadows=False)
        lamp = sm.Lod([*post.meshes(material), *post.meshes(material, fine=False)], [450])
        self._scene.add_many(lamp, feet)
        self._scene.add(halos(waterside + up, 3.2, np.multiply(_LAMP_COLOR, 0.7)))
        streaks = waterside - up + (0, 3 * plan.WATER_LEVEL, 0)
        self._scene.add(halos(streaks, (2.2, 17, 2.2), np.multiply(_LAMP_COLOR, 0.72)))
        return [sm.PointLight(at, color=_LAMP_COLOR, intensity=4, range=25) for at in feet + up]


def _shader(name: str, prefix: str = "") -> sm.Shader:
    source = files("stillmesh.demo").joinpath(f"{name}.glsl").read_text("utf-8")
    return sm.Shader(fragment=prefix + source)
