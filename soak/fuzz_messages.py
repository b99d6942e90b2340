"""Fuzz what a browser says to the program, with atheris.

    python soak/fuzz_messages.py --seconds 600

Each line of an input is a message. It must be refused, or acted on without harm to the frames that
follow. An input that fails is saved in the current folder as crash-*, timeout-* or oom-*.
"""

import argparse
import contextlib
import json
import random
import sys
import tempfile
from pathlib import Path

import atheris

import stillmesh.planning.planner  # left uninstrumented, as it would slow every input

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

with atheris.instrument_imports(include=["stillmesh.screens"]):
    import stillmesh.screens.web.web_screen  # noqa: F401
    from stillmesh.screens.web.access import AccessPolicy
    from stillmesh.screens.web.viewer_messages import BadMessage, read_message

from screens.web.rubbish import SOUND, Listener, rubbish


def mutate(data, max_size, seed):
    chance = random.Random(seed)
    if chance.random() < 0.95:  # these seldom need a frame planned, so they cost little
        return atheris.Mutate(data, max_size)
    lines = data.split(b"\n")[-5:]
    lines.insert(chance.randint(0, len(lines)), rubbish(chance).encode())
    return b"\n".join(lines)[:max_size]


def meaning_of(lines):
    """What is left of a conversation once its refused messages are taken out."""
    understood = []
    for line in lines:
        with contextlib.suppress(BadMessage):
            understood.append(read_message(line))
    return hash(repr(understood))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=int, default=600)
    options = parser.parse_args()
    listener, access, tried = Listener(), AccessPolicy("127.0.0.1", None), set()

    def run_one(data):
        lines = data.decode("utf-8", "replace").split("\n")
        if (meaning := meaning_of(lines)) not in tried:  # planning takes nearly all the time
            tried.add(meaning)
            listener.converse(lines)
        assert access.refusal("/?token=" + lines[0], lines[1:2] or ["localhost"], lines[2:3])

    with tempfile.TemporaryDirectory(prefix="stillmesh-fuzz-") as seeds:
        for number, fields in enumerate(SOUND):
            Path(seeds, str(number)).write_text(json.dumps(fields))
        flags = [f"-max_total_time={options.seconds}", "-timeout=60", "-rss_limit_mb=2048"]
        flags += ["-max_len=8192", "-verbosity=0", "-print_final_stats=1"]
        atheris.Setup([sys.argv[0], seeds, *flags], run_one, custom_mutator=mutate)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
