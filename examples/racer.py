"""Sunset Circuit: two laps against three rivals. Arrows or WASD drive, and Enter starts again.

python examples/racer.py
stillmesh build examples/racer.py -o site
"""

import math

import numpy as np

import stillmesh as sm

LAPS, HALF_WIDTH, TOP_SPEED = 2, 7.0, 40.0
HAZE, INK, GOLD = "#f6c9a0", "#1b1830", "#ffd23f"
PAINTS = ["#f0342b", "#2f8cff", "#ffd23f", "#a45cff"]  # the player's is first
PLACES, PRIZES = ["1st", "2nd", "3rd", "4th"], [3000, 2000, 1000, 0]
UP = (0, 1, 0)

SKY = """
void fragment(inout Surface s) {
    vec3 d = normalize(s.position);
    float sun = max(dot(d, normalize(vec3(-0.62, 0.3, -0.72))), 0.0);
    vec3 sky = mix(s.color.rgb, vec3(0.62, 0.42, 0.55), smoothstep(0.0, 0.22, d.y));
    sky = mix(sky, vec3(0.09, 0.2, 0.56), smoothstep(0.1, 0.6, d.y));
    float glare = 0.5 * pow(sun, 40.0) + smoothstep(0.998, 0.999, sun);
    s.color.rgb = sky + vec3(1.0, 0.7, 0.3) * glare;
}
"""
# The road is a bare ribbon. Its markings come from uv: metres across, and metres along.
ROAD = """
float below(float edge, float x) { return clamp((edge - x) / fwidth(x) + 0.5, 0.0, 1.0); }
float stripes(float x) { return below(0.25, abs(fract(x) - 0.5)); }

void fragment(inout Surface s) {
    float side = abs(s.uv.x), along = s.uv.y;
    vec3 color = vec3(0.085, 0.08, 0.11), white = vec3(0.85);
    color = mix(color, white, below(0.14, side) * stripes(along / 9.0));
    color = mix(mix(white, vec3(0.8, 0.04, 0.03), stripes(along / 6.0)), color, below(6.1, side));
    color = mix(color, white * abs(stripes(side / 2.0) - stripes(along / 2.0)), below(3.0, along));
    s.color.rgb = color;
}
"""
WIND = """
void vertex(inout Vertex v) {
    v.position.x += 0.004 * v.position.y * v.position.y * sin(1.7 * time + v.origin.x);
}
"""


def faceted(mesh):
    return sm.Mesh(mesh.positions, mesh.indices, colors=mesh.colors)


def lying(mesh):
    """A copy whose axis is along X."""
    return sm.Mesh(mesh.positions[:, [1, 2, 0]], mesh.indices, colors=mesh.colors)


def tapered(size, color, top):
    """A box whose top is scaled by (x, z)."""
    box = sm.Mesh.box(size, color=color)
    with box.edit() as data:
        data.positions[data.positions[:, 1] > 0] *= (top[0], 1, top[1])
    return box


def make_car(paint):
    """Its nose points along +Z."""
    box = sm.Mesh.box
    wheel = lying(sm.Mesh.cylinder(0.42, 0.42, segments=10, color="#202028"))
    parts = [
        (tapered((1.9, 0.5, 4.1), paint, (0.92, 0.92)), (0, 0.55, 0)),
        (tapered((1.6, 0.5, 2.2), "#24344d", (0.75, 0.5)), (0, 1.05, -0.15)),
        (box((1.22, 0.06, 1.14), color=paint), (0, 1.32, -0.15)),
        (box((0.36, 0.08, 1.16), color="white"), (0, 1.33, -0.15)),
        (box((0.36, 0.02, 3.7), color="white"), (0, 0.81, 0)),
        (box((2.0, 0.07, 0.45), color="white"), (0, 1.15, -1.85)),
        (box((1.7, 0.2, 0.1), color="#202028"), (0, 0.38, -2.04)),
        *((box((0.08, 0.35, 0.25), color="#202028"), (x, 0.95, -1.8)) for x in (-0.6, 0.6)),
        *((box((0.45, 0.14, 0.1), color="#ffe2a8"), (x, 0.66, -1.96)) for x in (-0.58, 0.58)),
        *((wheel, (x, 0.42, z)) for x in (-0.88, 0.88) for z in (-1.25, 1.3)),
    ]
    return sm.Mesh.join(parts)


def make_tree(segments, tiers):
    trunk = sm.Mesh.cylinder(0.35, 2, segments=4, color="#e09a80")  # darkened by the tint
    crown = [
        (sm.Mesh.cone(2.6 - 0.6 * k, 7 - 1.4 * (tiers - 1), segments=segments), (0, y, 0))
        for k, y in enumerate(5 + 1.4 * np.arange(tiers) - 0.7 * (tiers - 1))
    ]
    return faceted(sm.Mesh.join([*crown, (trunk, (0, 1, 0))] if tiers > 1 else crown))


class Track:
    """A closed centre line, as points about a metre apart."""

    def __init__(self):
        angle = np.linspace(0, math.tau, 2000)
        radius = 105 + 26 * np.cos(2 * angle) + 19 * np.sin(3 * angle + 0.6)
        x, z = radius * np.cos(angle), radius * np.sin(angle)
        travelled = np.append(0, np.hypot(np.diff(x), np.diff(z)).cumsum())
        self.length = round(travelled[-1])
        even = np.linspace(0, travelled[-1], self.length, endpoint=False)
        x, z = (np.roll(np.interp(even, travelled, values), -235) for values in (x, z))
        self.points = np.stack([x, 0 * x, z], 1)
        ahead = np.roll(self.points, -1, 0) - self.points
        self.rights = np.cross(ahead, UP)
        self.headings = np.arctan2(ahead[:, 0], ahead[:, 2])

    def at(self, along, across=0.0):
        """Positions and headings, from metres along the line and to its right."""
        along = np.asarray(along, float)
        here = np.floor(along).astype(int) % self.length
        step = self.points[(here + 1) % self.length] - self.points[here]
        aside = self.rights[here] * np.asarray(across)[..., None]
        return self.points[here] + step * (along % 1)[..., None] + aside, self.headings[here]

    def distance(self, x, z):
        near = self.points[::4]
        return np.hypot(x[..., None] - near[:, 0], z[..., None] - near[:, 2]).min(-1)


def grid_triangles(rows, columns):
    corner = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1].reshape(-1, 1)
    return np.reshape(corner + np.array([0, 1, columns, 1, columns + 1, columns]), (-1, 3))


def make_world(track):
    random, scene = np.random.default_rng(3), sm.Scene()

    def height(x, z):
        """Flat beside the road, then hills, then a ring of mountains."""
        hills = np.clip((track.distance(x, z) - 35) / 45, 0, 1) * (9 + 5 * np.sin(x / 23 + z / 31))
        peaks = 48 + 30 * np.sin(x / 29) * np.cos(z / 33)
        return hills + peaks * np.clip((np.hypot(x, z) - 190) / 110, 0, 1) - 0.15

    x, z = np.mgrid[-330:330:41j, -330:330:41j] + random.uniform(-4, 4, (2, 41, 41))
    faces = np.stack([x, height(x, z), z], -1).reshape(-1, 3)[grid_triangles(41, 41)]
    shades = [(0.47, 0.68, 0.28), (0.36, 0.56, 0.28), (0.47, 0.42, 0.52), (0.93, 0.9, 0.95)]
    level = faces[..., 1].mean(1)
    colors = np.stack([np.interp(level, (0, 16, 34, 85), c) for c in np.transpose(shades)], 1)
    colors *= random.uniform(0.94, 1.02, (len(faces), 1))
    ground = sm.Material(casts_shadows=False)
    scene.add(sm.Mesh(faces.reshape(-1, 3), colors=colors.repeat(3, 0), material=ground))

    along, across = np.meshgrid(np.linspace(0, track.length, 260), (-7, 7), indexing="ij")
    ribbon, uvs = track.at(along.ravel(), across.ravel())[0], np.c_[across.flat, along.flat]
    asphalt = sm.Material(shader=sm.Shader(fragment=ROAD), casts_shadows=False)
    scene.add(sm.Mesh(ribbon, grid_triangles(260, 2), uvs=uvs, material=asphalt))

    post, tile = sm.Mesh.box((0.7, 8, 0.7), color="#f0342b"), (1, 1, 0.5)
    flag = [
        (sm.Mesh.box(tile, color=("white", INK)[(x + y) % 2]), (x - 7.5, y + 6.5, 0))
        for x in range(16)
        for y in range(2)
    ]
    gate, heading = track.at(1.5)
    arch = sm.Mesh.join([(post, (-8.35, 4, 0)), (post, (8.35, 4, 0)), *flag])
    scene.add(arch, gate, sm.rotation(UP, math.degrees(heading)))

    x, z = random.uniform(-200, 200, (2, 2200))
    x, z = np.array([x, z])[:, (abs(track.distance(x, z) - 38) < 24)][:, :650]
    tints = [(0.2, 0.5, 0.3), (0.3, 0.6, 0.27), (0.16, 0.42, 0.33), (0.95, 0.55, 0.2)]
    leaves = random.choice(tints, len(x))
    tree = sm.Lod([make_tree(8, 3), make_tree(5, 2), make_tree(4, 1)], [60, 130])
    places = np.c_[x, height(x, z) - 0.3, z]
    trees = scene.add_many(tree, places, scales=random.uniform(0.8, 1.5, len(x)), colors=leaves)
    return scene, trees


class Racer:
    def __init__(self):
        self.track = Track()
        self.world, self.trees = make_world(self.track)
        self.cars = [make_car(paint) for paint in PAINTS]
        self.coin = lying(sm.Mesh.cylinder(0.7, 0.2, segments=10, color=GOLD))
        self.coin.material = sm.Material(emissive="#a06a00")
        self.wind = sm.Shader(vertex=WIND, bounds_padding=0.4)
        dome = sm.Material(shader=sm.Shader(fragment=SKY))
        ball = sm.Mesh.sphere(segments=12)  # only its upper half is kept, turned inside out
        upper = ball.indices[ball.positions[ball.indices, 1].mean(1) > 0, ::-1]
        self.sky = sm.Mesh(ball.positions, upper, colors=HAZE, material=dome)
        self.lighting = sm.Lighting(
            sun=sm.Sun((0.62, -0.62, 0.72), color="#ffe3bd", intensity=1.35, shadows=True),
            ambient="#9a9cc0",
            fog=sm.Fog(HAZE, 50, 900),
        )
        self.restart()

    def restart(self):
        self.state, self.clock, self.score, self.speed = "ready", 0.0, 0, 0.0
        self.progress = np.array([-16.0, -12, -8, -3])  # metres past the start, for each car
        self.lanes = np.array([0, -3.8, 3.8, -3.8])
        self.position, heading = self.track.at(self.progress[0])
        self.heading = self.view_heading = float(heading)
        self.lap = 1
        self.lay_coins()

    def lay_coins(self):
        rows = np.arange(0, self.track.length - 60, 62)[:, None]
        along = rows + np.arange(-3, 17, 5)
        self.coins = self.track.at(along.ravel(), (4 * np.sin(rows / 30) + 0 * along).ravel())[0]

    @property
    def place(self):
        return int((self.progress > self.progress[0]).sum())

    def update(self, frame, tick):
        if "enter" in tick.pressed:
            self.restart()

        def held(*names):
            return not (tick.keys | tick.pressed).isdisjoint(names)

        throttle = held("up", "w") - held("down", "s")
        if self.state == "ready" and throttle > 0:
            self.state = "racing"
        if self.state == "racing":
            # Small steps, so that a slow screen plays the same game.
            elapsed = min(tick.dt, 0.25)
            steps = math.ceil(elapsed * 60)
            for _ in range(steps):
                self.drive(elapsed / steps, throttle, held("left", "a") - held("right", "d"))
            if self.progress[0] >= LAPS * self.track.length:
                self.state, self.score = "finished", self.score + PRIZES[self.place]
            elif self.progress[0] >= self.lap * self.track.length:
                self.lap += 1
                self.lay_coins()
        self.draw_world(frame, tick.time)
        self.draw_hud(frame, *tick.size)

    def drive(self, dt, throttle, steering):
        track = self.track
        self.clock += dt
        # Only the road nearby counts, so that cutting across the infield gains nothing.
        near = int(self.progress[0]) + np.arange(-20, 21)
        offsets = self.position - track.points[near % track.length]
        gaps = np.linalg.norm(offsets, axis=1)
        self.progress[0], gap = near[gaps.argmin()], gaps.min()
        if gap > HALF_WIDTH + 5:  # the verge ends before the trees begin
            self.position -= offsets[gaps.argmin()] * (1 - (HALF_WIDTH + 5) / gap)
        drag = 22 / TOP_SPEED * (1 if gap < HALF_WIDTH + 0.5 else 3)
        self.speed = max(self.speed + (22 * throttle - drag * self.speed) * dt, -8)
        self.heading += steering * 1.35 * max(min(self.speed / 10, 1), -1) * dt
        self.view_heading += (self.heading - self.view_heading) * 5 * dt
        self.position += direction(self.heading) * self.speed * dt

        self.progress[1:] += np.array([38.8, 37, 35]) * (1 - math.exp(-0.6 * self.clock)) * dt
        apart = self.position - track.at(self.progress[1:], self.lanes[1:])[0]
        for offset in apart[np.linalg.norm(apart, axis=1) < 2.6]:
            self.position += offset * 6 * dt
            self.speed *= 1 - 1.5 * dt
        taken = np.linalg.norm(self.coins - self.position, axis=1) < 2.2
        self.coins, self.score = self.coins[~taken], self.score + 100 * int(taken.sum())

    def draw_world(self, frame, time):
        look, fov = direction(self.view_heading) - (0, 0.17, 0), 55 + self.speed / 4
        # The sky has a pass of its own, which keeps it out of the fog and the shadow map.
        frame.background, frame.lighting = HAZE, sm.UNLIT
        frame.camera = sm.Camera((0, 0, 0), look, fov=fov, near=0.1, far=2)
        frame.draw(self.sky)

        eye = self.position - 9 * look + (0, 2.4, 0)
        camera = sm.Camera(eye, eye + 12 * look, fov=fov, near=1, far=600)
        frame.begin_pass(camera=camera, lighting=self.lighting)
        self.trees.update(material=sm.Material(shader=self.wind, uniforms={"time": time}))
        frame.draw(self.world)
        positions, headings = self.track.at(self.progress, self.lanes)
        positions[0], headings[0] = self.position, self.heading
        for car, position, heading in zip(self.cars, positions, headings, strict=True):
            frame.draw(car, position, sm.rotation(UP, math.degrees(heading)))
        spin = sm.rotation(UP, 160 * time + 12 * self.coins[:, 0])
        frame.draw_many(self.coin, self.coins + np.array((0, 1.2, 0)), rotations=spin)

    def draw_hud(self, frame, width, height):
        frame.rect((16, 16), (150, 66), INK, radius=12)
        frame.text("SCORE", (30, 24), size=12, color="#b9b4d6")
        frame.text(str(self.score), (30, 40), size=30, color=GOLD)
        frame.rect((width - 166, 16), (150, 66), INK, radius=12)
        status = f"LAP {self.lap}/{LAPS}    {self.clock:.1f} s"
        frame.text(status, (width - 152, 24), size=12, color="#b9b4d6")
        frame.text(PLACES[self.place], (width - 152, 40), size=30)
        frame.rect((width - 166, height - 66), (150, 50), INK, radius=12)
        speed = f"{abs(self.speed) * 3.6:.0f} km/h"
        frame.text(speed, (width - 91, height - 41), size=24, anchor="center")

        frame.circle((86, height - 86), 70, INK + "c0")
        for x, _, z in self.track.points[::12] * 0.4:
            frame.circle((86 + x, height - 86 + z), 2.5, "#b9b4d6")
        cars = self.track.at(self.progress[::-1])[0] * 0.4
        for (x, _, z), paint in zip(cars, PAINTS[::-1], strict=True):
            frame.circle((86 + x, height - 86 + z), 5.5, paint)

        keys = "↑ go     ↓ brake\n← → steer\nEnter restarts"
        frame.rect((width - 166, height - 134), (150, 60), INK + "c0", radius=12)
        frame.text(keys, (width - 152, height - 104), size=12, color="#b9b4d6", anchor="left")

        if self.state != "racing":
            title, hint = "SUNSET CIRCUIT", "Hold ↑ to go, steer with ← →,\nand collect the coins"
            if self.state == "finished":
                title = f"{PLACES[self.place]} place, {self.score} points"
                hint = f"{self.clock:.1f} seconds\nPress Enter to race again"
            wide, top = min(460, width - 32), max(height / 4 - 42, 94)
            frame.rect(((width - wide) / 2, top), (wide, 112), INK + "e8", radius=16)
            size = max(wide, 160) / 14
            frame.text(title, (width / 2, top + 34), size=size, color=GOLD, anchor="center")
            frame.text(hint, (width / 2, top + 80), size=14, anchor="center")


def direction(heading):
    return np.array((math.sin(heading), 0, math.cos(heading)))


if __name__ == "__main__":
    sm.run(Racer().update)
