"""What the tests of the live page share."""

from chromium import picture, wait_for_frame

import stillmesh as sm

FRONT = sm.Camera.orthographic((0, 0, 10), (0, 0, 0), height=4)
RED, LIME, BLUE = [255, 0, 0], [0, 255, 0], [0, 0, 255]


def unlit(*things, camera=FRONT, **options):
    frame = sm.Frame(camera, lighting=sm.UNLIT, background="black")
    for thing in things:
        frame.draw(thing, **options)
    return frame


def middle(page):
    pixels = picture(page)
    return pixels[len(pixels) // 2, pixels.shape[1] // 2, :3].tolist()


def watch(page, web, frame):
    web.show(frame)
    page.goto(web.url)
    wait_for_frame(page)
