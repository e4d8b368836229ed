"""`earpoint check`: are the two channels really a left and a right ear?"""

import argparse
from collections.abc import Iterator

from earpoint.audio.files import AudioInput, read_ears
from earpoint.audio.inputs import Input, expand_folders, open_input
from earpoint.audio.sound import Sound
from earpoint.audio.wiring.findings import Finding
from earpoint.audio.wiring.inspection import inspect_wiring
from earpoint.audio.wiring.prompted import inspect_prompted
from earpoint.cli import options
from earpoint.cli.console import complain, for_the_shell, say
from earpoint.cli.device import add_device, open_prompted
from earpoint.errors import EarpointError
from earpoint.takes.activity import active_spans_s
from earpoint.util.arrays import Floats

_BACKGROUND_S = 1.0
_SOUND_S = 1.5
_WIRING = "both channels are alive, distinct and in phase"
_NO_SOUND = Finding(
    "sound",
    "holds no sound to judge the wiring by, only silence or noise",
    "record someone speaking, and check that the input is not muted",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files",
        nargs="*",
        metavar="FILE",
        help="recordings, or - for stdin; with none, a device is checked with prompted sounds",
    )
    parser.add_argument(
        "--front",
        metavar="FILE",
        help="a recording of sound from straight ahead: also finds a gain or time offset",
    )
    parser.add_argument(
        "--left",
        metavar="FILE",
        help="a recording of sound from the left: also finds swapped channels",
    )
    add_device(parser)
    options.add_channels(parser)


def run(arguments: argparse.Namespace) -> int:
    prompted = [path for path in (arguments.front, arguments.left) if path is not None]
    if not (arguments.files or prompted):
        return int(not _check_device(arguments))
    if (arguments.device, arguments.sample_rate_hz) != (None, None):
        raise EarpointError("check takes recordings or a device; leave out one or the other")
    passed = [_check_file(item, arguments.channels) for item in expand_folders(arguments.files)]
    if prompted:
        front, left = (
            None if path is None else _read_prompted(path, arguments.channels)
            for path in (arguments.front, arguments.left)
        )
        passed.append(_report_prompted(" and ".join(prompted), front, left))
    return int(not all(passed))


def _check_file(item: Input, channels: tuple[int, int] | None) -> bool:
    has_sound = False

    def watched(audio: AudioInput) -> Iterator[Floats]:
        nonlocal has_sound
        for block in audio.blocks():
            has_sound = has_sound or len(active_spans_s(Sound(block, audio.sample_rate_hz))) > 0
            yield block

    try:
        with open_input(item, channels) as audio:
            findings = inspect_wiring(watched(audio), audio.sample_rate_hz)
    except EarpointError as error:
        complain(str(error))
        return False
    return _report(audio.name, findings or [_NO_SOUND] * (not has_sound), _WIRING)


def _check_device(arguments: argparse.Namespace) -> bool:
    with open_prompted(arguments) as microphone:
        say(f"Checking {microphone.name}. Stay quiet for a moment.")
        microphone.background(_BACKGROUND_S)
        say("[1/2] Speak from straight in front of the head, about a metre away.")
        front = microphone.sound(_SOUND_S)
        say("Got it; stop now.")
        left = None
        # A second sound would tell no more about a missing ear.
        if not any(f.check in ("dead", "duplicated") for f in inspect_prompted(front, None)):
            microphone.pause()
            say("[2/2] Speak from the head's own left, level with its left ear.")
            left = microphone.sound(_SOUND_S)
            say("Got it; stop now.")
    return _report_prompted(microphone.name, front, left)


def _read_prompted(path: str, channels: tuple[int, int] | None) -> Sound:
    sound = read_ears(path, channels)
    if not (len(active_spans_s(sound)) or inspect_wiring([sound.audio], sound.sample_rate_hz)):
        raise EarpointError(f"{path}: {_NO_SOUND}")
    return sound


def _report_prompted(name: str, front: Sound | None, left: Sound | None) -> bool:
    passed = _WIRING + ", matched in level and time" * (front is not None)
    passed += ", with left on the left" * (left is not None)
    return _report(name, inspect_prompted(front, left), passed)


def _report(name: str, findings: list[Finding], passed: str) -> bool:
    for line in [*map(str, findings)] or [f"OK: {passed}"]:
        print(for_the_shell(f"{name}: {line}"), flush=True)
    return not findings
