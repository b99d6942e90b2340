"""Environments, glTF's material extensions and the effects of a product shot."""

from dataclasses import replace

import numpy as np
from panoramas import compass

import stillmesh as sm
from catalogue.props import CAMERA, in_a_row, pattern, scene


@scene
def environment_and_layers():
    sky = replace(compass(), intensity=1.5, azimuth=30, blur=0.2)
    frame = sm.Frame(CAMERA, lighting=sm.Lighting(environment=sky), background=sky)
    glass = sm.Material(transmission=1, thickness=1, dispersion=3, roughness=0.15, iridescence=0.5)
    cloth = sm.Material(sheen="gold", sheen_roughness=0.5, sheen_texture=pattern(), color="teal")
    brushed = replace(cloth, metallic=0.8, roughness=0.4, anisotropy=0.7, clearcoat=1, ior=1.8)
    finishes = [glass, brushed]
    return in_a_row(frame, [sm.Mesh.sphere(0.9, material=each) for each in finishes])


@scene
def shadows_and_glow():
    sun = sm.Sun((-0.6, -0.9, -0.35), intensity=0.5, shadows=True, angular_diameter=8)
    lamp = sm.PointLight((-1, 2.5, 1.5), intensity=0.5, shadows=True)
    lighting = sm.Lighting(sun=sun, lights=[lamp], ambient_occlusion=True, bloom=0.5, quality="low")
    photo = sm.Texture(0.5 + 0.5 * pattern()[..., :3])
    frame = sm.Frame(CAMERA, lighting=lighting, background=photo, transparency="exact")
    frame.draw(sm.Mesh.plane(9, material=sm.Material(shadow_catcher=True)))
    frame.draw(sm.Mesh.sphere(0.7), (-1.5, 0.7, 0), color="tomato")
    frame.draw(
        sm.Mesh.sphere(0.2, material=sm.Material(emissive="cyan", emissive_strength=5)), (0, 2, 0)
    )
    places = np.array([(1, 0.7, 0), (1.6, 0.7, 0)])
    frame.draw_many(sm.Mesh.sphere(0.7), places, colors=[(1, 1, 0, 0.6), (0, 0, 1, 0.6)])
    return frame
