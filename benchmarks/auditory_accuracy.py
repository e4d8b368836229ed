"""lso, mso and olives on speech convolved with measured responses, under their defaults.

Each is calibrated on the manikin's anechoic responses alone, and hears no speech before the test.
"""

from collections.abc import Iterator

import numpy as np

import earpoint
from benchmarks.harness import DATA, Figure
from benchmarks.workloads import SPEECH
from earpoint.angles import CONFIDENCE_RADIUS_DEG
from earpoint.util.arrays import Floats

TEST = DATA / "test"
AZIMUTHS_DEG = np.tile(np.arange(-90.0, 91.0, 5.0), 3)
CLIP_S = 0.5
RATE_HZ = 16_000
LEVELS_DBFS = (-40, -30, -20, -12, -6)
SURE = 0.8
SCENES = {
    "anechoic": ("surrey-anechoic", None),
    "anechoic, 5 dB SNR": ("surrey-anechoic", 5.0),
    "room A": ("surrey-a", None),
    "room C": ("surrey-c", None),
    "room C, 5 dB SNR": ("surrey-c", 5.0),
}


def clips(room: str, snr_db: float | None) -> list[Floats]:
    """Cut half a second from running speech, so that the echoes of earlier words are in it."""
    rng, samples = np.random.default_rng(0), round(CLIP_S * RATE_HZ)
    responses = earpoint.read_sofa(TEST / "rooms" / f"{room}.sofa")
    voices = [earpoint.read_mono(path).at_rate(RATE_HZ) for path in sorted(SPEECH.iterdir())]
    heard = []
    for index, azimuth_deg in enumerate(AZIMUTHS_DEG):
        voice = voices[index % len(voices)]
        pieces = voice[: len(voice) // samples * samples].reshape(-1, samples)
        levels = pieces[1:].std(axis=1)
        spoken = rng.choice(np.flatnonzero(levels >= 0.5 * voice.std()))
        dry = earpoint.Sound(pieces[spoken : spoken + 2].ravel(), RATE_HZ)
        scene = earpoint.render(dry, responses, azimuth_deg, snr_db=snr_db, seed=index)
        heard.append(scene.audio[samples : 2 * samples])
    return heard


def as_recorded(audio: Floats, level_dbfs: float) -> Floats:
    """Set the RMS level, then clip and round as a 16-bit file does."""
    scaled: Floats = audio * (10 ** (level_dbfs / 20) / audio.std())
    return np.round(np.clip(scaled, -1, 1) * 2**15) / 2**15


def forced_error_deg(model: earpoint.Model, heard: list[Floats]) -> float:
    results = [earpoint.locate(audio, RATE_HZ, model=model, min_confidence=0) for audio in heard]
    return float(np.mean(np.abs([result.azimuth_deg for result in results] - AZIMUTHS_DEG)))


def honesty(name: str, model: earpoint.Model, heard: list[Floats]) -> Iterator[Figure]:
    """Compare what the rows claim, under the default settings, with how often they are right."""
    results = [earpoint.locate(audio, RATE_HZ, model=model) for audio in heard]
    rows = [
        (frame.confidence, abs(frame.azimuth_deg - truth_deg) <= CONFIDENCE_RADIUS_DEG)
        for result, truth_deg in zip(results, AZIMUTHS_DEG, strict=True)
        for frame in result.frames
        if frame.azimuth_deg is not None
    ]
    yield Figure(f"{name}: clips answered", 100 * np.mean([bool(r.sources) for r in results]), "%")
    if rows:
        confidences, right = np.array(rows).T
        yield Figure(f"{name}: mean confidence of rows", 100 * confidences.mean(), "%")
        yield Figure(f"{name}: rows within 10°", 100 * right.mean(), "%")
        frames = sum(len(result.evidence.times_s) for result in results)
        sure_and_wrong_pct = 100 * np.sum((confidences >= SURE) & (right == 0)) / frames
        yield Figure(f"{name}: frames sure and wrong", sure_and_wrong_pct, "%", at_most=5)


def run() -> Iterator[Figure]:
    scenes = {name: clips(*scene) for name, scene in SCENES.items()}
    for method in ("olives", "lso", "mso"):
        model = earpoint.calibrate(TEST / "rooms" / "surrey-anechoic.sofa", method=method)
        for level_dbfs in LEVELS_DBFS:
            heard = [as_recorded(audio, level_dbfs) for audio in scenes["anechoic"]]
            name = f"{method}, anechoic at {level_dbfs} dBFS: mean error"
            limit_deg = 3 if method == "olives" else None
            yield Figure(name, forced_error_deg(model, heard), "degrees", at_most=limit_deg)
        for scene, heard in scenes.items():
            yield Figure(
                f"{method}, {scene}: mean error", forced_error_deg(model, heard), "degrees"
            )
            yield from honesty(f"{method}, {scene}", model, heard)
