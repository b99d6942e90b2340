"""Measure one scene: a process per contestant, taking turns, so that noise falls on all alike."""

import json
import os
import select
import signal
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path
from statistics import mean, median

import numpy as np
from PIL import Image

from benchmarks.harness.worker import save_world
from benchmarks.results.pictures import difference

ROOT = Path(__file__).parents[2]
FRAMES_BETWEEN_ROUNDS = 90  # each round sees a different stretch of the camera's path
SECONDS_A_TURN = 0.1
# A slow peer sits out the remaining rounds once it has drawn for this many seconds.
SECONDS_A_PEER = {"natural": 0.8, "expert": 1.8}
PATIENCE = 600  # seconds, for all but the natural variants
# With no driver thread, all the cost is on one core. With one, raylib crashes the no-op driver.
NOOP = {"GALLIUM_NOOP": "1", "GALLIUM_THREAD": "0"}
# llvmpipe allocates and frees megabytes in each frame. glibc hands them back to the system, or not,
# by what the process happened to free before, which changes a frame's time by half. Pin that down.
ALLOCATOR = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(1 << 30)}


@dataclass(frozen=True)
class Settings:
    size: tuple[int, int]
    rounds: int
    limit: float
    own_cost: str  # "none", "usual" or "all"
    out: Path
    turn: float = SECONDS_A_TURN

    def isolates(self, entry):
        return self.own_cost == "all" or (self.own_cost == "usual" and entry.usually_isolated)


class Dropped(Exception):
    """A contestant is out of this scene. The arguments are a status and a detail."""


class Worker:
    def __init__(self, entry, scene, world_path, settings, log, environment):
        self.entry, self.log, self.turn = entry, log, settings.turn
        self.limit = settings.limit if entry.kind == "natural" else PATIENCE
        self.rounds, self.pictures, self.facts = [], [], {}
        arguments = [entry.source, scene, world_path, *map(str, settings.size)]
        with log.open("w") as errors:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "benchmarks.harness.worker", *arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                bufsize=0,
                cwd=ROOT,
                env={**os.environ, **ALLOCATOR, **dict(entry.environment), **environment},
                start_new_session=True,  # so that its Chromium ends with it
            )

    def reply(self, limit):
        if not select.select([self.process.stdout], [], [], limit)[0]:
            raise Dropped("too slow", f"no frame within {limit:g} s")
        if not (line := self.process.stdout.readline()):
            last = self.log.read_text(errors="replace").strip().rpartition("\n")[2]
            status = self.process.wait()
            raise Dropped("failed", f"status {status}, logs/{self.log.name}: {last[:200]}")
        return json.loads(line)

    def ask(self, limit=PATIENCE, **request):
        with suppress(BrokenPipeError):  # `reply` says why
            self.process.stdin.write(json.dumps(request).encode() + b"\n")
        return self.reply(limit)

    @contextmanager
    def dropping_out(self):
        try:
            yield
        except Dropped as reason:
            self.facts = dict(zip(("status", "detail"), reason.args, strict=True))
            self.stop()

    @property
    def is_in(self):
        return self.facts.get("status") == "ok"

    def finish_importing(self):
        with self.dropping_out():
            if missing := self.reply(PATIENCE).get("missing"):
                raise Dropped("not installed", missing)
            self.facts = {"status": "ok"}

    def note_reply(self):
        """The first reply to an empty request is the set-up's time, and the second its memory."""
        if self.is_in:
            with self.dropping_out():
                self.facts |= self.ask(self.limit)

    def play(self, number, picture):
        spent = sum(sample["ms"] for samples in self.rounds for sample in samples) / 1000
        if not self.is_in or spent > SECONDS_A_PEER.get(self.entry.kind, PATIENCE):
            return
        with self.dropping_out():
            first = 1 + number * FRAMES_BETWEEN_ROUNDS
            turn = {"first": first, "seconds": self.turn, "picture": picture}
            self.rounds.append(self.ask(self.limit / 5, **turn))
            self.pictures.append(picture)

    def typical(self, value):
        """The median of the rounds' medians, so that each round weighs the same."""
        return median(median(map(value, samples)) for samples in self.rounds)

    def in_units(self, key):
        return self.typical(lambda sample: sample[key] / sample["unit_ms"])

    def stop(self):
        if not self.process.stdout.closed:
            with self.process, suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)


@contextmanager
def virtual_display():
    """Yield the environment that gives raylib a display."""
    if os.environ.get("DISPLAY"):
        yield {}
        return
    command = [
        "Xvfb",
        "-displayfd",
        "1",
        "-noreset",
        "-nolisten",
        "tcp",
        "-screen",
        "0",
        "64x64x24",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            yield {"DISPLAY": f":{int(server.stdout.readline())}"}
        finally:
            server.terminate()


def own_cost(worker, twin):
    """CPU cost with rasterisation taken out, from each way of measuring that applies."""
    ways = {}
    if twin is not None and twin.is_in:
        ways["noop_ms"] = twin, "ms"
    elif twin is not None:
        return {"own_detail": twin.facts["detail"]}
    if "python_ms" in worker.rounds[0][0]:
        ways["python_ms"] = worker, "python_ms"
    if not worker.entry.survives_noop:
        ways["main_thread_ms"] = worker, "thread_ms"
    costs = {way: who.typical(itemgetter(key)) for way, (who, key) in ways.items()}
    units = [who.in_units(key) for who, key in ways.values()]
    return {**costs, "own_ms": max(costs.values()), "own_units": max(units)}


def summarise(worker):
    counters = worker.rounds[0][0].keys() - {"ms", "thread_ms"}
    return {
        **worker.facts,
        "kind": worker.entry.kind,
        "frame_ms": worker.typical(lambda sample: sample["ms"]),
        "round_ms": [median(sample["ms"] for sample in samples) for samples in worker.rounds],
        "mean_ms": mean(sample["ms"] for samples in worker.rounds for sample in samples),
        "frames": sum(map(len, worker.rounds)),
        **{key: worker.typical(lambda sample, key=key: sample[key]) for key in sorted(counters)},
    }


def compare(worker, workers, has_hud, scene):
    """The worst difference from the reference over the rounds."""
    for name in (worker.entry.compared_with, "opengl", "stillmesh"):
        other = workers.get(name)
        if other is worker:
            break
        if other is not None and other.is_in:
            pairs = zip(worker.pictures, other.pictures, strict=False)
            found = [difference(np.load(a), np.load(b), has_hud, scene) for a, b in pairs]
            return {"picture": {"against": name, **max(found, key=lambda d: d["mean_error"])}}
    return {}


def run_scene(scene, world, entries, settings):
    """Return {contestant: figures}. A contestant that dropped out has only a status and detail."""
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        paths = {None: scratch / "world.pickle"}
        save_world(world, paths[None])
        for build in {entry.world for entry in entries} - {None}:
            paths[build] = scratch / f"{build.__name__}.pickle"
            save_world(build(), paths[build])
        pool = stack.enter_context(ThreadPoolExecutor(len(os.sched_getaffinity(0))))
        wants_display = any(entry.needs_display for entry in entries)
        display = stack.enter_context(virtual_display()) if wants_display else {}

        def start(entry, suffix="", **environment):
            log = settings.out / "logs" / f"{scene}.{entry.name}{suffix}.txt"
            environment |= {"TMPDIR": str(scratch), **(display if entry.needs_display else {})}
            worker = Worker(entry, scene, paths[entry.world], settings, log, environment)
            stack.callback(worker.stop)
            worker.finish_importing()
            return worker

        def take_turns(players, picture=lambda worker, number: None):
            for number in range(settings.rounds):
                # Back and forth, so that nobody always follows the same neighbour.
                for worker in list(players)[:: -1 if number % 2 else 1]:
                    worker.play(number, picture(worker, number))

        workers = {worker.entry.name: worker for worker in pool.map(start, entries)}
        for worker in workers.values():
            worker.note_reply()
        take_turns(workers.values(), lambda w, number: f"{scratch}/{w.entry.name}.{number}.npy")
        for worker in workers.values():
            worker.note_reply()
            worker.stop()

        finishers = [worker.entry for worker in workers.values() if worker.is_in]
        isolated = [
            entry for entry in finishers if settings.isolates(entry) and entry.survives_noop
        ]
        started = pool.map(lambda entry: start(entry, ".noop", **NOOP), isolated)
        twins = {twin.entry.name: twin for twin in started}
        list(pool.map(Worker.note_reply, twins.values()))  # these set-ups are not timed
        take_turns(twins.values())

        results = {}
        for name, worker in workers.items():
            results[name] = worker.facts
            if worker.is_in:
                results[name] = summarise(worker) | compare(worker, workers, world.hud, scene)
                if settings.isolates(worker.entry):
                    results[name] |= own_cost(worker, twins.get(name))
                picture = Image.fromarray(np.load(worker.pictures[0]))
                picture.save(settings.out / "pictures" / f"{scene}.{name}.png")
        return results
