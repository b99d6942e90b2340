"""The `stillmesh` command."""

import argparse
import importlib
import io
import re
import sys
import warnings
from collections.abc import Sequence
from typing import Any, NoReturn

from stillmesh.cli.console import USER_ERRORS, explain, print_error

# Each is a module with a docstring, `add_arguments(parser)` and `run(arguments)`.
_COMMANDS = ("render", "view", "info", "demo", "doctor", "build")
_INTERRUPTED = 130


class _Parser(argparse.ArgumentParser):
    """An argument parser whose errors take one line."""

    def __init__(self, **options: Any) -> None:
        options.update(allow_abbrev=False, formatter_class=argparse.RawDescriptionHelpFormatter)
        super().__init__(**options)
        self._negative_number_matcher = re.compile(r"-\.?\d")  # -3,1,2 is a value, not an option

    def error(self, message: str) -> NoReturn:
        print_error(f"{message.rstrip('.')}. See {self.prog} --help.")
        sys.exit(2)


class _ShowVersion(argparse.Action):
    """Prints the version, which is looked up only when asked for."""

    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version  # slow to import

        print(f"stillmesh {version('stillmesh')}")
        parser.exit()


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return the exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    words = sys.argv[1:] if argv is None else argv
    # Importing the other commands would only delay this one.
    parser = _parser(words[:1] if words and words[0] in _COMMANDS else _COMMANDS)
    arguments = parser.parse_args(words)
    if "run" not in arguments:
        parser.print_help()
        return 0
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: print_error(f"warning: {message}")
        try:
            return int(arguments.run(arguments) or 0)
        except USER_ERRORS as error:
            print_error(explain(error))
            return 1
        except KeyboardInterrupt:
            return _INTERRUPTED


def _parser(names: Sequence[str]) -> argparse.ArgumentParser:
    parser = _Parser(
        prog="stillmesh",
        description="Draw models, robots and point clouds, with or without a display.",
        epilog="Try: stillmesh demo\nEach command has help of its own: stillmesh render --help",
    )
    parser.add_argument("--version", action=_ShowVersion, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name in names:
        module = importlib.import_module(f"stillmesh.cli.{name}")
        about = module.__doc__ or ""
        command = commands.add_parser(name, help=about.partition("\n")[0], description=about)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser
