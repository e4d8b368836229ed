"""A synthetic scene with a known answer, which needs no file."""

import numpy as np

from earpoint.arrays import Floats
from earpoint.audio.sound import Sound
from earpoint.heads.render import render
from earpoint.heads.sounds import synthetic_speech
from earpoint.heads.sphere import sphere_responses

DURATION_S = 8.0
T60_S = 0.4
SNR_DB = 10.0

_RATE_HZ = 16_000
_SWING_DEG = 60.0


def demo_path_deg(times_s: Floats) -> Floats:
    """Return where the demo's talker is: it walks from ahead to the left, the right and back."""
    return np.round(_SWING_DEG * np.sin(2 * np.pi * times_s / DURATION_S))


def demo_scene(seed: int) -> Sound:
    """Return a synthetic voice on that path around a rigid sphere, in a noisy simulated room."""
    head = sphere_responses(azimuths_deg=np.arange(360.0), sample_rate_hz=_RATE_HZ)
    voice = Sound(synthetic_speech(DURATION_S, _RATE_HZ, np.random.default_rng(seed)), _RATE_HZ)
    scene = render(voice, head, demo_path_deg, t60_s=T60_S, snr_db=SNR_DB, seed=seed)
    return Sound(scene.audio[: len(voice.audio)], _RATE_HZ)
