"""The seeded scenes. Published ratios rest on them, so they are never altered to reach one."""

from functools import partial

from benchmarks.scenes.building import interior
from benchmarks.scenes.fields import calls, city, forest, foxes, small, static, swarm
from benchmarks.scenes.playground import sandbox

# By rising number of objects, which the runner relies on.
MAIN = {
    build.__name__: build
    for build in (small, static, sandbox, calls, interior, city, swarm, forest)
}
# Shaped like real programs. The peers' code for each is in a folder of its name in contestants/.
APPLICATIONS = "interior", "sandbox"
FIELDS = tuple(scene for scene in MAIN if scene not in APPLICATIONS)
STATIC_PARTS = {
    "static-158k": partial(static, 272),
    "static-376k": partial(static, 648),
    "static-718k": partial(static, 1_238),
}
SCENES = {**MAIN, **STATIC_PARTS, "foxes": foxes}
