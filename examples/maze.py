"""Lantern Maze: find every crystal, then the portal, before night falls.

Click to take hold of the pointer. The mouse looks, WASD walks, the arrows walk and turn, and Enter
starts again in a new maze.

python examples/maze.py
stillmesh build examples/maze.py -o site
"""

import math
from dataclasses import replace

import numpy as np

import stillmesh as sm

SIDE, CELL, WALL_HEIGHT = 13, 3.0, 2.6  # cells a side, and metres
SECONDS, CRYSTALS, SPEED, BODY = 150, 7, 4.5, 0.45
HAZE, INK, GOLD, TEAL = "#e9b898", "#1b1830", "#ffd23f", "#4ff0e0"
UP = (0, 1, 0)
STEPS = [(0, 1), (1, 0), (0, -1), (-1, 0)]

SKY = """
void fragment(inout Surface s) {
    vec3 d = normalize(s.position);
    vec3 sky = mix(s.color.rgb, vec3(0.4, 0.3, 0.52), smoothstep(0.0, 0.3, d.y));
    sky = mix(sky, vec3(0.04, 0.08, 0.3), smoothstep(0.15, 0.8, d.y));
    vec3 cell = d * 70.0;
    float chance = fract(sin(dot(floor(cell), vec3(12.9, 78.2, 37.7))) * 4375.85);
    float star = step(0.97, chance) * (1.0 - smoothstep(0.0, 0.2, length(fract(cell) - 0.5)));
    s.color.rgb = sky * (1.0 - 0.85 * dusk) + star * (d.y + dusk);
}
"""
# Masonry from the position in the world, so that plain boxes join up with no texture.
STONE = """
void fragment(inout Surface s) {
    bool level = abs(s.normal.y) > 0.5;
    vec2 p = level ? s.position.xz : vec2(s.position.x + s.position.z, s.position.y * 2.3);
    vec2 pixel = fwidth(p);
    p.x += 0.5 * floor(p.y);
    float tone = fract(sin(dot(floor(p), vec2(12.9, 78.2))) * 4375.85);
    vec2 edge = 0.5 - abs(fract(p) - 0.5);
    vec2 stone = clamp((edge - vec2(0.015, level ? 0.015 : 0.03)) / pixel + 0.5, 0.0, 1.0);
    s.color.rgb *= mix(0.45, 0.75 + 0.35 * tone, stone.x * stone.y);
    float damp = level ? 0.0 : 1.0 - smoothstep(0.0, 0.5 + 0.7 * tone, s.position.y);
    s.color.rgb *= mix(vec3(1.0), vec3(0.4, 0.62, 0.3), damp);
}
"""
PORTAL = """
void fragment(inout Surface s) {
    vec2 p = s.uv * 2.0 - 1.0;
    float radius = length(p);
    if (radius > 1.0) discard;
    float swirl = 0.5 + 0.5 * sin(3.0 * atan(p.y, p.x + 1e-6) + 11.0 * radius - 4.0 * time);
    vec3 glow = mix(vec3(0.25, 0.03, 0.7), vec3(0.1, 1.0, 0.85), swirl * radius);
    s.color.rgb = (glow + pow(1.0 - radius, 3.0)) * power;
}
"""


def carve(random):
    """A grid that is True where there is a wall, with a few loops and a court in the middle."""
    walls, middle = np.ones((SIDE, SIDE), bool), SIDE // 2
    walls[1, 1] = False
    trail = [(1, 1)]
    while trail:
        x, z = trail[-1]
        ways = [(x + 2 * dx, z + 2 * dz) for dx, dz in STEPS]
        ways = [way for way in ways if min(way) > 0 and max(way) < SIDE and walls[way]]
        if ways:
            trail.append(ways[random.integers(len(ways))])
            walls[trail[-1]] = walls[(x + trail[-1][0]) // 2, (z + trail[-1][1]) // 2] = False
        else:
            trail.pop()
    walls[1, 1:6] = walls[middle - 1 : middle + 2, middle - 1 : middle + 2] = False
    walls[2:-1:2, 1:-1:2] &= random.random((middle - 1, middle)) > 0.15
    return walls


def centers(cells, y):
    return np.insert(np.reshape(cells, (-1, 2)) * CELL, 1, y, axis=1)


def make_bush(segments):
    ball = sm.Mesh.sphere(segments=segments)
    lumps = 1 + 0.12 * np.sin(ball.positions @ [[7], [5], [9]])
    return sm.Mesh(ball.positions * lumps, ball.indices)


def make_world(walls, random):
    scene, masonry = sm.Scene(), sm.Shader(fragment=STONE)
    paving = sm.Material(shader=masonry, casts_shadows=False)
    middle = centers((SIDE // 2, SIDE // 2), 0)[0]
    scene.add(sm.Mesh.plane(SIDE * CELL, color="#a79c94", material=paving), middle)
    cells = np.argwhere(walls)
    block = sm.Mesh.box((CELL, WALL_HEIGHT, CELL), color="#e0c4a0")
    scene.add_many(block, centers(cells, WALL_HEIGHT / 2), material=sm.Material(shader=masonry))
    ledge = sm.Mesh.box((CELL + 0.24, 0.2, CELL + 0.24), color="#f0dcc0")
    scene.add_many(ledge, centers(cells, WALL_HEIGHT + 0.1))

    bush = sm.Lod([make_bush(12), make_bush(8), make_bush(5)], [8, 18])
    count = 2 * len(cells)
    places = centers(cells.repeat(2, 0), WALL_HEIGHT + 0.4)
    places[:, ::2] += random.uniform(-1.1, 1.1, (count, 2))
    leaves = random.choice([(0.3, 0.58, 0.25), (0.5, 0.68, 0.25), (0.95, 0.55, 0.68)], count)
    turns = sm.rotation(UP, random.uniform(0, 360, count))
    sizes = random.uniform(0.55, 1, (count, 1)) * np.ones(3)
    sizes[::5, 1] *= 3.2  # cypresses
    places[::5, 1] += 0.8 * sizes[::5, 1] - 0.4
    leaves[::5] = 0.2, 0.45, 0.28
    scene.add_many(bush, places, rotations=turns, scales=sizes, colors=leaves)

    # Lanterns hang on some of the walls that face a path.
    spots = [
        cell + 0.45 * np.array(step)
        for cell in np.argwhere(~walls)
        for step in STEPS
        if walls[tuple(cell + step)] and (cell[0] * 3 + cell[1] + step[0]) % 7 == 0
    ]
    flame = sm.Mesh.box((0.16, 0.26, 0.16), color="#ffd98a", material=sm.Material(lit=False))
    scene.add_many(flame, centers(spots, 1.9))
    scene.add_many(sm.Mesh.cone(0.2, 0.16, segments=4, color=INK), centers(spots, 2.11))
    scene.add_many(sm.Mesh.box((0.3, 0.04, 0.3), color=INK), centers(spots, 1.75))
    return scene, [sm.PointLight(at, color="#ffa040", range=3) for at in centers(spots, 1.9)]


class Maze:
    def __init__(self):
        self.random = np.random.default_rng(5)
        self.sky_shader = sm.Shader(fragment=SKY)
        self.swirl = sm.Material(shader=sm.Shader(fragment=PORTAL), lit=False, double_sided=True)
        ball = sm.Mesh.sphere(segments=12)  # only its upper half is kept, turned inside out
        upper = ball.indices[ball.positions[ball.indices, 1].mean(1) > 0, ::-1]
        self.sky = sm.Mesh(ball.positions, upper, colors=HAZE)
        gem, glow = sm.Mesh.sphere(0.3, segments=4), sm.Material(emissive="#12807c")
        self.crystal = sm.Mesh(gem.positions * (1, 1.6, 1), gem.indices, colors=TEAL, material=glow)
        self.ring = sm.Mesh.torus(1.3, 0.16, segments=24, color=GOLD)
        self.disc = sm.Mesh.plane(2.5)
        self.portal = centers((SIDE // 2, SIDE // 2), 1.4)[0]
        self.restart()

    def restart(self):
        self.state, self.left, self.score = "ready", float(SECONDS), 0
        self.walls = carve(self.random)
        self.world, self.lanterns = make_world(self.walls, self.random)
        self.position, self.yaw, self.pitch = centers((1, 1), 1.6)[0], 0.0, 0.0
        rooms = np.argwhere(~self.walls[1::2, 1::2]) * 2 + 1
        rooms = rooms[(rooms.sum(1) > 6) & (abs(rooms - SIDE // 2).max(1) > 1)]
        # The first is in plain sight, to show what to look for.
        self.crystals = centers([(1, 3), *self.random.permutation(rooms)[: CRYSTALS - 1]], 1.1)
        self.seen = np.zeros_like(self.walls)
        self.chart = sm.Texture(np.zeros((SIDE, SIDE, 4)), filter="nearest", mipmaps=False)
        self.explore()

    def update(self, frame, tick):
        if "enter" in tick.pressed:
            self.restart()
        if self.state == "ready" and tick.pressed - {"enter"}:
            self.state = "playing"
        elif self.state == "playing":
            self.play(tick, min(tick.dt, 0.25))
        tick.lock_pointer(self.state in ("ready", "playing"))
        self.draw_world(frame, tick.time)
        self.draw_hud(frame, *tick.size, tick.pointer_locked)

    def play(self, tick, dt):
        def held(*names):
            return not (tick.keys | tick.pressed).isdisjoint(names)

        across, down = tick.pointer_delta if tick.pointer_locked else (0, 0)
        self.yaw += (held("left") - held("right")) * 2.2 * dt - 0.0025 * across
        self.pitch = min(max(self.pitch - 0.0025 * down, -1.3), 1.3)
        ahead = np.array((math.sin(self.yaw), 0, math.cos(self.yaw)))
        wish = ahead * (held("w", "up") - held("s", "down"))
        wish += np.cross(ahead, UP) * (held("d") - held("a"))
        steps = math.ceil(dt * 60)  # small ones, so that a slow screen plays the same game
        for _ in range(steps):
            self.walk(wish / max(np.linalg.norm(wish), 1) * SPEED * dt / steps)
        self.explore()

        self.left = max(self.left - dt, 0)
        if not len(self.crystals) and math.dist(self.position, self.portal) < 1.3:
            self.state, self.score = "escaped", self.score + 10 * int(self.left)
        elif not self.left:
            self.state = "lost"

    def walk(self, step):
        for part in np.diag(step)[::2]:  # one axis at a time, to slide along walls
            goal = (self.position + part)[::2]
            x, z = np.rint((goal[:, None] + (-BODY, BODY)) / CELL).astype(int)
            if not self.walls[x[:, None], z].any():
                self.position += part
        taken = np.linalg.norm(self.crystals - self.position, axis=1) < 1.3
        self.crystals, self.score = self.crystals[~taken], self.score + 100 * int(taken.sum())

    def explore(self):
        """Add the player's surroundings to the chart, which is uploaded only when it changes."""
        x, _, z = np.rint(self.position / CELL).astype(int)
        around = self.seen[max(x - 2, 0) : x + 3, max(z - 2, 0) : z + 3]
        if not around.all():
            around[:] = True
            with self.chart.edit() as data:
                data.pixels[self.seen.T] = (70, 64, 104, 255)
                data.pixels[(self.seen & self.walls).T] = (185, 180, 214, 255)

    def draw_world(self, frame, time):
        dusk, power = 1 - self.left / SECONDS, 0.12 if len(self.crystals) else 1.0
        look = np.array((math.sin(self.yaw), math.tan(self.pitch), math.cos(self.yaw)))
        # The sky has a pass of its own, which keeps it out of the shadow map.
        frame.background, frame.lighting = HAZE, sm.UNLIT
        frame.camera = sm.Camera((0, 0, 0), look, fov=70, near=0.1, far=2)
        frame.draw(self.sky, material=sm.Material(shader=self.sky_shader, uniforms={"dusk": dusk}))

        glows = [sm.PointLight(at, color=TEAL, range=2.8) for at in self.crystals]
        glows.append(sm.PointLight(self.portal, color="#9a6bff", range=6, intensity=2 * power))
        sun = sm.Sun((-0.55, -0.7, 0.4), color="#ffe2b8", intensity=1.2 - dusk, shadows=True)
        ambient = np.multiply((0.52, 0.52, 0.68), 1 - 0.4 * dusk)
        lighting = sm.Lighting(sun=sun, ambient=ambient, lights=self.lanterns + glows)
        camera = sm.Camera(self.position, self.position + look, fov=70, near=0.1, far=60)
        frame.begin_pass(camera=camera, lighting=lighting)
        frame.draw(self.world)
        bob = np.array((0, 0.08 * math.sin(2.5 * time), 0))
        frame.draw_many(self.crystal, self.crystals + bob, rotations=sm.rotation(UP, 70 * time))
        swirl = replace(self.swirl, uniforms={"time": time, "power": power})
        upright = sm.rotation((1, 0, 0), 90)
        frame.draw(self.ring, self.portal, upright)
        frame.draw(self.disc, self.portal, upright, material=swirl)

    def draw_hud(self, frame, width, height, is_locked):
        frame.rect((16, 16), (150, 66), INK, radius=12)
        frame.text("SCORE", (30, 24), size=12, color="#b9b4d6")
        frame.text(str(self.score), (30, 40), size=30, color=GOLD)
        frame.rect((width - 166, 16), (150, 66), INK, radius=12)
        goal = f"{len(self.crystals)} TO FIND" if len(self.crystals) else "TO THE PORTAL!"
        frame.text(goal, (width - 152, 24), size=12, color=TEAL)
        clock = "{}:{:02}".format(*divmod(math.ceil(self.left), 60))
        frame.text(clock, (width - 152, 40), size=30, color="white" if self.left > 20 else "tomato")

        corner = np.array((24, height - 24 - 9 * SIDE))
        frame.rect(corner - 8, (9 * SIDE + 16,) * 2, INK, radius=10)
        frame.image(self.chart, corner, (9 * SIDE,) * 2)
        nose = self.position + 1.8 * np.array((math.sin(self.yaw), 0, math.cos(self.yaw)))
        marks = [(self.portal, 4.5, "#b98cff"), *((at, 3, TEAL) for at in self.crystals)]
        for at, radius, color in (*marks, (nose, 2, "white"), (self.position, 4, "white")):
            frame.circle(corner + (at[::2] / CELL + 0.5) * 9, radius, color)

        keys = "WASD walks\nEsc frees the mouse\nEnter restarts"
        frame.rect((width - 156, height - 76), (140, 60), INK + "c0", radius=10)
        frame.text(keys, (width - 146, height - 46), size=12, color="#b9b4d6", anchor="left")

        if self.state == "playing" and is_locked:
            frame.circle((width / 2, height / 2), 2, "#ffffffa0")
        elif self.state == "playing":
            frame.rect((width / 2 - 100, 94), (200, 32), INK + "c0", radius=16)
            frame.text("Click to look around", (width / 2, 110), size=15, anchor="center")
        else:
            title, hint = {
                "ready": (
                    "LANTERN MAZE",
                    "Click to look around, walk with WASD,\nfind the crystals",
                ),
                "escaped": (f"Escaped, {self.score} points", "Press Enter for a new maze"),
                "lost": ("Night has fallen", "Press Enter for a new maze"),
            }[self.state]
            wide, top = min(460, width - 32), max(height / 4 - 22, 94)
            frame.rect(((width - wide) / 2, top), (wide, 112), INK + "e8", radius=16)
            size = max(wide, 160) / 14
            frame.text(title, (width / 2, top + 34), size=size, color=GOLD, anchor="center")
            frame.text(hint, (width / 2, top + 80), size=14, anchor="center")


if __name__ == "__main__":
    sm.run(Maze().update)
