"""Check and time stillmesh on this machine's GPU, and write a report. It needs no display.

It goes on past a failure. The exit status is 1 if there was one.
"""

import argparse
import json
import sys
import time
import traceback
from contextlib import closing
from pathlib import Path

from benchmarks import sensors
from benchmarks.gpu import commands, correctness, machine, speed
from benchmarks.gpu.isolation import Sandbox, StepFailed
from benchmarks.gpu.section import Run, Section
from benchmarks.scenes.view import parse_size

# To add a benchmark, add a function from a `Run` to a `Section`.
SECTIONS = {
    "machine": machine.report,
    "catalogue": correctness.report,
    "speed": speed.report,
    "capacity": speed.capacity,
    "views": commands.views,
    "clouds": commands.clouds,
    "sensors": lambda run: Section(run.sandbox.call(sensors.table, seconds=300)),
}


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.gpu", description=__doc__)
    add = parser.add_argument
    add("--only", nargs="+", choices=SECTIONS, default=[*SECTIONS], help="the sections to run")
    add("--size", type=parse_size, default=(1920, 1080), help="to time at; default: 1920x1080")
    add("--out", type=Path, default=Path("out/gpu-report"), help="default: %(default)s")
    return parser.parse_args()


def run_section(name: str, options: argparse.Namespace) -> Section:
    """Run a section with a child process of its own."""
    with closing(Sandbox()) as sandbox:
        try:
            return SECTIONS[name](Run(sandbox, options.size, options.out))
        except Exception as error:
            if not isinstance(error, StepFailed):  # the child has printed its own
                traceback.print_exc()
            return Section("This section failed.", failures=[str(error) or repr(error)])


def write(out: Path, sections: dict[str, Section], status: str) -> list[str]:
    """Write the report as it stands, and return its failures."""
    failures = [f"{name}: {line}" for name, part in sections.items() for line in part.failures]
    card = (sections["machine"].figures or {}).get("Card", "no working driver")
    parts = [f"# stillmesh on {card}", f"{status} Failures: {len(failures)}."]
    parts += ["\n".join(f"- {line}" for line in failures)] if failures else []
    parts += [f"## {name.title()}\n\n{section.text}" for name, section in sections.items()]
    (out / "report.md").write_text("\n\n".join(parts) + "\n", "utf-8")
    figures = {name: section.figures for name, section in sections.items()}
    (out / "report.json").write_text(json.dumps({**figures, "failures": failures}, indent=1))
    return failures


def main() -> int:
    options, start, sections = parse(), time.monotonic(), {}
    options.out.mkdir(parents=True, exist_ok=True)
    for name in dict.fromkeys(["machine", *options.only]):
        sections[name] = run_section(name, options)
        print(f"## {name.title()}\n\n{sections[name].text}\n", flush=True)
        write(options.out, sections, "The run was cut short.")  # in case the next never ends
        if not sections["machine"].figures:
            break  # with no driver, every step would fail in the same way
    failures = write(options.out, sections, f"The run took {time.monotonic() - start:.0f} s.")
    print(*(f"FAILED {line}" for line in failures), sep="\n")
    print(f"The report is {options.out / 'report.md'}. Failures: {len(failures)}.")
    return int(bool(failures))


if __name__ == "__main__":
    sys.exit(main())
