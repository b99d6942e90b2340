"""Run the checks, go on past any that fails, and print a table. The status is 1 if one failed."""

import argparse
import shutil
import sys
import time
import traceback
from pathlib import Path

from platforms import browsers, glslang, native, wheels
from platforms.outcome import Outcome

CHECKS = {
    "glslang": glslang.check,
    "wheels": wheels.check,
    "firefox": browsers.firefox,
    "webkit": browsers.webkit,
    "softpipe": native.softpipe,
    "zink": native.zink,
    "x11": native.x11,
    "wayland": native.wayland,
    "wine": native.wine,
    "newest": native.newest,
    "oldest": native.oldest,
}


def run(name: str, folder: Path) -> Outcome:
    """Run one check, which leaves its logs and pictures in `folder`."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    try:
        return CHECKS[name](folder)
    except Exception as error:
        traceback.print_exc()
        return Outcome("", [f"It did not finish: {error!r}"])


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/platforms", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"some of {', '.join(CHECKS)}; all by default")
    parser.add_argument("--out", type=Path, default=Path("out/platforms"), help="for logs")
    options = parser.parse_args()
    for name in set(options.names) - CHECKS.keys():
        parser.error(f"there is no platform {name!r}; choose from {', '.join(CHECKS)}")

    failures = []
    print("| Platform | Result | Seconds | What ran\n|----------|--------|--------:|---------")
    for name in options.names or CHECKS:
        start = time.monotonic()
        outcome = run(name, options.out.resolve() / name)
        result, seconds = "FAILED" if outcome.failures else "passed", time.monotonic() - start
        print(f"| {name:<8} | {result} | {seconds:7.0f} | {outcome.summary}", flush=True)
        failures += [f"{name}: {failure}" for failure in outcome.failures]
    if failures:
        print("", *failures, f"Logs and pictures are in {options.out}.", sep="\n")
    return int(bool(failures))


if __name__ == "__main__":
    sys.exit(main())
