"""The entry point: it picks a command, runs it, and turns failures into single lines."""

import argparse
import errno
import io
import os
import re
import sys
import warnings
from collections.abc import Sequence
from contextlib import nullcontext
from importlib import import_module
from typing import NoReturn

import earpoint
from earpoint.cli.console import complain, name_flags, show_warning, showing_remarks
from earpoint.cli.signals import Terminated, sigterm_raises
from earpoint.errors import EarpointError, EarpointWarning, describe
from earpoint.util.process import keep_spare_memory, never_collected

COMMANDS = {
    "demo": "find where, who and what in a synthetic scene, beside the truth",
    "locate": "find the direction of sound in files, or on standard input",
    "segments": "say who spoke when: one row for each turn",
    "extract": "write each source of a recording to a file of its own",
    "calibrate": "learn a head from a SOFA file, labelled recordings or live sound",
    "listen": "find the direction of sound live, from a microphone pair",
    "ros": "run listen as a ROS 2 node",
    "check": "check that both channels are alive, distinct and in phase",
    "cues": "measure interaural time and level differences and coherence in auditory bands",
    "render": "place a mono sound at a direction, through a head or a room",
    "evaluate": "measure the error of models on labelled recordings",
    "info": "describe a model",
    "reproduce": "run the experiment of one of the two papers",
}

_THREAD_COUNT_VARIABLES = (
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "OMP_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)
_USAGE_ERROR = 2
_INTERRUPTED = 130
_TERMINATED = 143


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        complain(f"{message}; see {self.prog} --help")
        raise SystemExit(_USAGE_ERROR)


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line and return its exit status."""
    # The methods' matrices are small, so BLAS threads only slow them. NumPy reads these on import.
    for variable in _THREAD_COUNT_VARIABLES:
        os.environ.setdefault(variable, "1")
    keep_spare_memory()
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Redirected, Windows would use its code page, which lacks most of the world's letters.
        encoding = None if sys.stdout.isatty() else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")
    try:
        with (
            sigterm_raises(),
            showing_remarks(),
            warnings.catch_warnings(action="always", category=EarpointWarning),
        ):
            warnings.showwarning = lambda message, *_, **__: show_warning(str(message))
            status = _run(list(sys.argv[1:] if argv is None else argv))
        sys.stdout.flush()
    except SystemExit as stop:
        return int(stop.code or 0)
    except KeyboardInterrupt as stop:
        return _TERMINATED if isinstance(stop, Terminated) else _INTERRUPTED
    except MemoryError as error:
        complain(describe(error))
        return 1
    except EarpointError as error:
        complain(str(error))
        return 1
    except OSError as error:
        if _reader_has_left(error):
            # It has all that it wants. Python would complain when it flushes at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 0
        complain(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        return 1
    return status


def _reader_has_left(error: OSError) -> bool:
    """Say whether an error comes from writing to a closed pipe, which on Windows is EINVAL."""
    invalid = error.errno == errno.EINVAL and not error.filename
    return isinstance(error, BrokenPipeError) or (invalid and sys.platform == "win32")


def _run(words: list[str]) -> int:
    name = _main_parser().parse_args(words[:1] or ["--help"]).command
    # With NumPy loaded, another program has called `main`, and its objects are its own affair.
    with nullcontext() if "numpy" in sys.modules else never_collected():
        command = import_module(f"earpoint.cli.{name}")
    parser = _Parser(prog=f"earpoint {name}", description=COMMANDS[name])
    # Angles make words such as -30.wav and -60:60, which are values, not options.
    parser._negative_number_matcher = re.compile(r"-\.?\d")
    command.add_arguments(parser)
    name_flags(parser)
    # The intermixed parser, which lets options stand between files, loses a "--".
    parse = parser.parse_args if "--" in words else parser.parse_intermixed_args
    status: int = command.run(parse(words[1:]))
    return status


def _main_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="earpoint",
        usage="earpoint COMMAND ...",
        description="Tell where a sound comes from, using two microphones.\n"
        "Azimuth is in degrees: 0 is ahead and positive is left.\n\n"
        "commands, each with its own --help:\n"
        + "\n".join(f"  {name:10}  {summary}" for name, summary in COMMANDS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"earpoint {earpoint.__version__}")
    parser.add_argument("command", choices=COMMANDS, metavar="COMMAND", help=argparse.SUPPRESS)
    return parser
