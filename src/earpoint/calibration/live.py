"""A guided calibration: it asks for sound from one angle after another, and keeps good takes."""

import csv
import math
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import soundfile

from earpoint.angles import arc_deg, fold_deg
from earpoint.audio.files import read_ears
from earpoint.audio.sound import Sound
from earpoint.audio.wiring.findings import SWAPPED
from earpoint.audio.wiring.inspection import inspect_wiring
from earpoint.audio.wiring.prompted import SIDE_DELAY_S
from earpoint.calibration.prompted import PromptedInput
from earpoint.errors import EarpointError
from earpoint.takes.activity import active_spans_s
from earpoint.takes.bearing import take_bearing
from earpoint.takes.labels import LABELS_NAME
from earpoint.takes.take import Take, excerpt, total_s
from earpoint.util.csv_reader import read_csv
from earpoint.util.files import atomic_write

_COLUMNS = ("file", "azimuth_deg")

_NOISE_S = 3.0
_ATTEMPTS = 4
_LEAST_ACTIVE_SHARE = 0.4
_MOVED_S = 1.5e-4
_CLEARLY_ASIDE_DEG = 30.0
_UNMOVED_S = 1e-5
_NEAR_THE_SIDE_DEG = 50.0
"""Beyond this the delay hardly changes with the angle, so it cannot show that a talker moved."""


class TakeFolder:
    """Takes, their labels file and the device's noise. Each is whole on disk once it is added.

    A take counts as done while both its file and its row exist; deleting either asks for it again.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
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
            soundfile.write(temporary, sound.audio, round(sound.sample_rate_hz), "FLOAT")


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
    for number, azimuth_deg in enumerate(azimuths_deg, 1):
        for attempt in range(1, _ATTEMPTS + 1):
            say(
                f"[{number}/{len(azimuths_deg)}] Speak or play sound from {azimuth_deg:g}° "
                f"({_in_words(azimuth_deg)}), about a metre away."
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
    if findings := inspect_wiring([sound.audio], sound.sample_rate_hz):
        return str(findings[0])
    take = Take("", azimuth_deg, sound, active_spans_s(sound))
    if total_s(take.active_spans_s) < _LEAST_ACTIVE_SHARE * take_s:
        return "it hardly stands out from the noise; come closer or speak up"

    delay_s = _delay_s(take)
    side_deg = fold_deg(azimuth_deg)
    middle_s = float(np.mean(take.active_spans_s[[0, -1], [0, 1]]))
    halves = excerpt(take, 0, middle_s), excerpt(take, middle_s, sound.duration_s)
    first_s, second_s = (_delay_s(half) if len(half.active_spans_s) else delay_s for half in halves)
    # At the side, paths round the front and the back compete, and the delay hops between them.
    if abs(first_s - second_s) > _MOVED_S * (2 if abs(side_deg) > _NEAR_THE_SIDE_DEG else 1):
        return "the sound moved, or there were two; keep to one place"
    if abs(side_deg) >= _CLEARLY_ASIDE_DEG and math.copysign(1, side_deg) * delay_s < -SIDE_DELAY_S:
        return (
            f"it came from the other side; go by the head's own left and right, or {SWAPPED.cure}"
        )
    for name, other_deg in list(folder.azimuths_deg.items())[-1:]:
        apart = arc_deg(fold_deg(other_deg), side_deg) >= 15
        if apart and min(abs(side_deg), abs(fold_deg(other_deg))) < _NEAR_THE_SIDE_DEG:
            other = read_ears(folder.path / name)
            spans_s = active_spans_s(other)
            if len(spans_s) and abs(_delay_s(Take(name, 0, other, spans_s)) - delay_s) < _UNMOVED_S:
                return f"it came from the same place as the take at {other_deg:g}°; move first"
    return None


def _delay_s(take: Take) -> float:
    return take_bearing(take)[1].delay_s
