"""2,000 robots in a Z-up warehouse: two sensor cameras, and a live view in a browser."""

import numpy as np

import stillmesh as sm

ROBOTS, Z = 2000, (0, 0, 1)
random = np.random.default_rng(1)

building = sm.Scene()
building.add(sm.Mesh.box((104, 82, 0.2), color="#b4b8c0"), (0, 0, -0.1))
x, y = (axis.ravel() for axis in np.mgrid[-45:46:3, -32:33:8])
for z in (0.3, 1.5, 2.7):
    building.add_many(sm.Mesh.box((3, 1.4, 0.1), color="#3263b8"), np.c_[x, y, 0 * x + z])
    crates = np.c_[x + random.uniform(-0.5, 0.5, len(x)), y, 0 * x + z + 0.45]
    shades = random.uniform(0.75, 1, (len(x), 1)) * (0.9, 0.72, 0.48)
    building.add_many(sm.Mesh.box((1.6, 1.1, 0.8)), crates, colors=shades)
for side in (-0.7, 0.7):
    post = sm.Mesh.box((0.12, 0.12, 3.2), color="#3263b8")
    building.add_many(post, np.c_[x - 1.4, y + side, 0 * x + 1.6])

# Each of ten aisles has four lanes of fifty robots. A lane moves as one, so they never collide.
lane, slot = np.divmod(np.arange(ROBOTS), 50)
start = 2 * slot + random.uniform(0, 0.9, ROBOTS)
across = lane // 4 * 8 + lane % 4 * 1.3 - 37.95
speed = (random.uniform(0.8, 2, 40) * np.tile((1, 1, -1, -1), 10))[lane]
paint = random.choice([(1, 0.5, 0.1), (1, 0.8, 0.15), (0.15, 0.7, 0.65)], ROBOTS)
robot, ids = sm.Mesh.box((0.9, 0.7, 0.4)), np.arange(1, ROBOTS + 1)

lighting = sm.Lighting(sun=sm.Sun((0.5, -0.45, -1), intensity=0.7, shadows=True), ambient=0.45)
overview = sm.Camera((-54, -9, 13), (-32, -1, 0), up=Z, fov=45)
ceiling = sm.Camera.orthographic((0, 4, 9), (0, 4, 0), height=12)


def update(frame, tick):
    along = (start + speed * tick.time + 50) % 100 - 50
    positions = np.c_[along, across, np.full(ROBOTS, 0.22)]
    frame.lighting = lighting
    frame.draw(building)
    frame.draw_many(robot, positions, colors=paint, ids=ids)

    eye = positions[810] + (0, 0, 0.9)  # on a mast
    onboard = sm.Camera(eye, eye + np.array((1, 0, -0.15)), up=Z, near=0.1)
    ahead = sensors.render(frame, onboard, depth=True)
    above = sensors.render(frame, ceiling, ids=True)

    nearest, counted = ahead.depth.min(), np.count_nonzero(np.unique(above.ids))
    readings = [(ahead, f"Nearest surface: {nearest:.2f} m"), (above, f"{counted} robots in view")]
    for row, (image, caption) in enumerate(readings):
        frame.rect((12, 12 + 176 * row), (248, 168), "#1e222b", radius=6)
        frame.image(image.color, (16, 16 + 176 * row))
        frame.text(caption, (20, 157 + 176 * row), size=14)


with sm.Offscreen(240, 135) as sensors, sm.Browser() as web:
    print(f"Open {web.url} in a browser. Ctrl-C stops.", flush=True)
    web.orbit_start = overview
    sm.run(update, screen=web)
