"""stillmesh, as the manual has it."""

import stillmesh as sm
from benchmarks.clouds import scenes


class Stillmesh:
    def __init__(self, survey, budget=None, eye_dome=0):
        positions, colors, triangles = survey
        self.screen = sm.Offscreen(*scenes.SIZE)
        self.lighting = sm.Lighting(lit=False, eye_dome=eye_dome)
        if triangles is None:
            self.thing = sm.Points(positions, colors=colors, size=scenes.POINT_SIZE, budget=budget)
        else:
            wired = sm.Material(edges="gray")
            self.thing = sm.Mesh(positions, triangles, colors=colors, material=wired)

    def render(self, eye, target):
        lens = {"fov": scenes.FOV, "near": scenes.NEAR, "far": scenes.FAR}
        camera = sm.Camera(eye, target, up=scenes.UP, **lens)
        frame = sm.Frame(camera, lighting=self.lighting, background="black")
        frame.draw(self.thing)
        image = self.screen.render(frame)
        self.stats = image.stats
        return image.color

    def close(self):
        self.screen.close()
