"""Scenes seen through lenses that bend straight lines."""

import stillmesh as sm
from catalogue.props import CAMERA, SHADOWS, SIZE, in_a_row, on_the_ground, scene, six_shapes


@scene
def distorted_lens():
    matrix, pose = CAMERA.intrinsics(SIZE), CAMERA.world_to_camera
    camera = sm.Camera.from_intrinsics(matrix, SIZE, pose, distortion=[-0.3, 0.1, 0.002, 0.001])
    return in_a_row(on_the_ground(SHADOWS, camera), six_shapes(), scale=0.7)


@scene
def panorama():
    camera = sm.Camera.panorama((0.1, 1.1, 1.3), (0, 1.1, 0))
    frame = in_a_row(on_the_ground(SHADOWS, camera), six_shapes(), scale=0.7)
    frame.text("Text stays flat", (8, 8))
    return frame
