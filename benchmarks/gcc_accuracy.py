"""The first paper's methods in use: calibrated without a room, then tried in rooms and noise."""

from collections.abc import Iterator

import numpy as np
import scipy.signal

import earpoint
from benchmarks.harness import DATA, Figure
from benchmarks.workloads import speech
from earpoint.util.arrays import Floats

ROOMS = DATA / "test/rooms"
RATE_HZ = 16_000
CLIP_S = 3.0
# The room, the level of diffuse noise below the speech in dB, and the band that is kept in Hz.
SCENES = {
    "room A": ("a", 40, None),
    "room C": ("c", 40, None),
    "room C, 10 dB": ("c", 10, None),
    "room C, 0 dB": ("c", 0, None),
    "room A, 300-3400 Hz": ("a", 40, (300, 3400)),
    "room C, 50-1000 Hz": ("c", 40, (50, 1000)),
    "room A, 2000-3000 Hz": ("a", 40, (2000, 3000)),
}


def clips(
    room_name: str, snr_db: float, band_hz: tuple[int, int] | None
) -> Iterator[tuple[float, Floats]]:
    """Yield each measured direction, with another speaker's voice from it."""
    room = earpoint.read_sofa(ROOMS / f"surrey-{room_name}.sofa")
    for voice, azimuth_deg in enumerate(room.azimuths_deg):
        dry = speech(CLIP_S, RATE_HZ, voice)
        audio = earpoint.render(dry, room, azimuth_deg, snr_db=snr_db, seed=voice).audio
        if band_hz:
            band_pass = scipy.signal.butter(8, band_hz, "bandpass", fs=RATE_HZ, output="sos")
            audio = scipy.signal.sosfilt(band_pass, audio, axis=0)
        yield azimuth_deg, np.round(audio[: len(dry.audio)] * 2**15) / 2**15


def run() -> Iterator[Figure]:
    models = {
        name: earpoint.calibrate(ROOMS / "surrey-anechoic.sofa", method=name)
        for name in ("peak", "fisher", "perceptron")
    }
    for scene, setting in SCENES.items():
        heard = list(clips(*setting))
        for name, model in models.items():
            rows = [
                (np.nan if row.azimuth_deg is None else row.azimuth_deg - truth_deg, row.confidence)
                for truth_deg, audio in heard
                for row in earpoint.locate(audio, RATE_HZ, model=model).frames
            ]
            errors_deg, confidences = np.abs(np.array(rows, float)).T
            answered = np.isfinite(errors_deg)
            yield Figure(f"{name}, {scene}: rows with an answer", 100 * answered.mean(), "%")
            if answered.any():
                stated_pct = 100 * confidences[answered].mean()
                right_pct = 100 * np.mean(errors_deg[answered] <= 10)
                yield Figure("  their mean error", errors_deg[answered].mean(), "degrees")
                yield Figure("  their mean confidence", stated_pct, "%")
                yield Figure("  those within 10 degrees", right_pct, "%", at_least=stated_pct - 10)
