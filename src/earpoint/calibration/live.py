"""A guided calibration: it asks for sound from one angle after another, and keeps good takes."""

import csv
import math
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import soundfile

from earpoint.angles import fold_deg
from earpoint.audio.files import read_ears
from earpoint.audio.limits import DeviceChannels, pick_ears
from earpoint.audio.sound import Sound
from earpoint.audio.wiring.findings import PANNED, SWAPPED
from earpoint.audio.wiring.inspection import inspect_wiring
from earpoint.audio.wiring.prompted import SIDE_DELAY_S
from earpoint.calibration.prompted import PromptedInput
from earpoint.errors import EarpointError
from earpoint.takes.activity import active_spans_s
from earpoint.takes.bearing import Bearing, take_bearing
from earpoint.takes.labels import LABELS_NAME
from earpoint.takes.take import Take, excerpt, total_s, whole
from earpoint.util.csv_reader import read_csv
from earpoint.util.files import atomic_write

_COLUMNS = ("file", "azimuth_deg")

FIRST_ROUND_DEG = (60.0, 30.0, -30.0, -60.0)
"""Enough to fit a geometry, and to test it at directions that are left out."""
SECOND_ROUND_DEG = (-75.0, -45.0, 0.0, 45.0, 75.0)
GOOD_ENOUGH_DEG = 5.0
"""The held-out error above which the second round is asked for."""

_NOISE_S = 3.0
_ATTEMPTS = 4
_LEAST_ACTIVE_SHARE = 0.4
_MOVED_S = 1.5e-4
_CLEARLY_ASIDE_DEG = 30.0
_CLEAR_STEP_DEG = 15.0
_UNMOVED_S, _UNMOVED_DB = 1e-5, 1.0
_NEAR_THE_SIDE_DEG = 50.0
"""Beyond this the delay hardly changes with the angle, so it cannot show that a talker moved."""


class TakeFolder:
    """Takes, their labels file and the device's noise. Each is whole on disk once it is added.

    The files hold the two ears so that a model which remembers the device's `channels` reads them
    rightly. A take counts as done while both its file and its row exist; deleting either asks for
    it again.
    """

    def __init__(self, path: Path, channels: tuple[int, int] | None = None) -> None:
        self.path = path
        self.channels = None if channels is None else DeviceChannels(*channels)
        self.labels_path = path / LABELS_NAME
        self.noise_path = path / "noise.wav"
        self.azimuths_deg: dict[str, float] = {}
        if self.labels_path.is_file():
            sheet = read_csv(self.labels_path, _COLUMNS)
            rows = dict(zip(sheet.cells["file"], sheet.numbers("azimuth_deg"), strict=True))
            foreign = not all(name.startswith("take_") for name in rows)
            self.azimuths_deg = {n: float(a) for n, a in rows.items() if (path / n).is_file()}
        else:
            foreign = path.exists() and not (
                path.is_dir()
                and all(p.name.startswith(("take_", "noise.wav", ".")) for p in path.iterdir())
            )
        if foreign:
            raise EarpointError(
                f"{path}: holds something other than a live calibration; name a new folder"
            )

    def save_noise(self, noise: Sound) -> None:
        self._save(self.noise_path, noise)

    def add(self, azimuth_deg: float, take: Sound) -> None:
        stem = f"take_{azimuth_deg:+04g}"
        # A row whose angle was corrected by hand keeps its file.
        while f"{stem}.wav" in self.azimuths_deg:
            stem += "_again"
        self._save(self.path / f"{stem}.wav", take)
        self.azimuths_deg[f"{stem}.wav"] = azimuth_deg
        self.save_labels()

    def save_labels(self) -> None:
        with atomic_write(self.labels_path) as temporary, temporary.open("w", newline="") as file:
            csv.writer(file).writerows([_COLUMNS, *self.azimuths_deg.items()])

    def _save(self, path: Path, sound: Sound) -> None:
        self.path.mkdir(parents=True, exist_ok=True)
        with atomic_write(path) as temporary:
            soundfile.write(
                temporary,
                sound.audio[:, pick_ears(2, self.channels, path.name)],
                round(sound.sample_rate_hz),
                "FLOAT",
            )


def record_takes(
    microphone: PromptedInput,
    folder: TakeFolder,
    azimuths_deg: Sequence[float],
    take_s: float,
    say: Callable[[str], None],
) -> None:
    """Record the device's noise, then a take of `take_s` of sound from each azimuth in turn."""
    resumed = folder.noise_path.is_file()
    say("Stay quiet for a moment, with the device running as it will in use.")
    noise = microphone.background(_NOISE_S / 3 if resumed else _NOISE_S)
    if not resumed:
        folder.save_noise(noise)
    say("Keep a metre or more away, at the height of the talkers that the device will hear.")
    for number, azimuth_deg in enumerate(azimuths_deg, 1):
        for attempt in range(1, _ATTEMPTS + 1):
            say(
                f"[{number}/{len(azimuths_deg)}] Speak or play sound from {azimuth_deg:g}° "
                f"({_in_words(azimuth_deg)})."
            )
            sound = microphone.sound(take_s)
            flaw = _flaw(sound, azimuth_deg, take_s, folder)
            if flaw is None:
                break
            if attempt == _ATTEMPTS:
                raise EarpointError(
                    f"{microphone.name}: {flaw}; then run the same command to go on"
                )
            say(f"That take must be repeated: {flaw}.")
            microphone.pause()
        folder.add(azimuth_deg, sound)
        say("Got it; stop now.")
        if number < len(azimuths_deg):
            microphone.pause()


def _in_words(azimuth_deg: float) -> str:
    if azimuth_deg % 180 == 0:
        return "straight behind" if azimuth_deg else "straight ahead"
    side = "left" if azimuth_deg > 0 else "right"
    where = "ahead and " if abs(azimuth_deg) < 90 else "behind and " * (abs(azimuth_deg) > 90)
    return f"{where}to the head's {side}"


def _flaw(sound: Sound, azimuth_deg: float, take_s: float, folder: TakeFolder) -> str | None:
    """Return why a take is of no use, with the cure."""
    findings = inspect_wiring([sound.audio], sound.sample_rate_hz)
    if faults := [finding for finding in findings if finding != PANNED]:
        return str(faults[0])
    take = _prompted_take(azimuth_deg, sound, take_s)
    heard, side_deg = take_bearing(take)[1], fold_deg(azimuth_deg)
    middle_s = float(np.mean(take.active_spans_s[[0, -1], [0, 1]]))
    halves = excerpt(take, 0, middle_s), excerpt(take, middle_s, sound.duration_s)
    first, second = (
        take_bearing(half)[1] if len(half.active_spans_s) else heard for half in halves
    )
    # At the side, paths round the front and the back compete, and the delay hops between them.
    if abs(first.delay_s - second.delay_s) > _MOVED_S * (1 + (abs(side_deg) > _NEAR_THE_SIDE_DEG)):
        return "the sound moved, or there were two; keep to one place"

    last = _last_bearing(folder, take_s)
    step_deg = 0.0 if last is None else side_deg - fold_deg(last.azimuth_deg)
    step_s = 0.0 if last is None else heard.delay_s - last.delay_s
    # A pair that is mounted askew hears a small angle on the other side, but moving the right way.
    if (
        abs(side_deg) >= _CLEARLY_ASIDE_DEG
        and math.copysign(1, side_deg) * heard.delay_s < -SIDE_DELAY_S
        and (abs(side_deg) > _NEAR_THE_SIDE_DEG or step_deg * step_s <= 0)
    ):
        return (
            f"it came from the other side; go by the head's own left and right, or {SWAPPED.cure}"
        )
    if (
        last is not None
        and abs(step_deg) >= _CLEAR_STEP_DEG
        and min(abs(side_deg), abs(fold_deg(last.azimuth_deg))) < _NEAR_THE_SIDE_DEG
        and abs(step_s) < _UNMOVED_S
        and abs(heard.level_db - last.level_db) < _UNMOVED_DB * abs(step_deg) / 30
    ):
        return f"it came from the same place as the take at {last.azimuth_deg:g}°; move first"
    return None


def _prompted_take(azimuth_deg: float, sound: Sound, take_s: float) -> Take:
    """The sound has risen above the device's noise, so if little of it stands out, it is steady."""
    take = Take("", azimuth_deg, sound, active_spans_s(sound))
    return whole(take) if total_s(take.active_spans_s) < _LEAST_ACTIVE_SHARE * take_s else take


def _last_bearing(folder: TakeFolder, take_s: float) -> Bearing | None:
    if not folder.azimuths_deg:
        return None
    name, azimuth_deg = next(reversed(folder.azimuths_deg.items()))
    sound = read_ears(folder.path / name, folder.channels)
    return take_bearing(_prompted_take(azimuth_deg, sound, take_s))[1]
