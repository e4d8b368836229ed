"""Scenes that need no measured data: a rigid sphere and synthetic speech."""

from functools import cache

import numpy as np
import soundfile

from earpoint.audio.sound import Sound
from earpoint.heads.responses import Responses
from earpoint.heads.sounds import synthetic_speech
from earpoint.heads.sphere import sphere_responses
from earpoint.rendering.scene import render
from earpoint.takes.activity import active_spans_s
from earpoint.takes.take import Take


@cache
def sphere_head(step_deg=5, *, frontal=True, radius_m=0.0875, sample_rate_hz=16_000):
    """Responses from -90 to 90 degrees, or all round with the ears set back as a person's are."""
    end_deg, ear_deg = (90, 90) if frontal else (180, 100)
    azimuths_deg = np.arange(-end_deg, end_deg + step_deg / 2, step_deg)
    return sphere_responses(radius_m, azimuths_deg, sample_rate_hz, ear_deg)


def pair_responses(spacing_m, aim_deg=None, *, yaw_deg=0, centre_m=(0, 0), distance_m=1.5):
    """Two microphones in free air, heard all round: omnidirectional, or cardioids aimed outwards.

    The pair may be turned, and may lie ahead and to the left of where the azimuths are taken.
    """
    azimuths_deg, hertz = np.arange(-175.0, 181, 5), np.fft.rfftfreq(256, 1 / 16_000)
    sources_m = distance_m * np.exp(1j * np.radians(azimuths_deg))[:, None]
    sides, turn = np.array([1, -1]), np.exp(1j * np.radians(yaw_deg))
    paths_m = (sources_m - complex(*centre_m)) / turn - 0.5j * spacing_m * sides
    gains = distance_m / abs(paths_m)
    if aim_deg is not None:
        gains *= 0.52 + 0.48 * np.cos(np.angle(paths_m) - sides * np.radians(aim_deg))
    delays_s = 0.004 + (abs(paths_m) - distance_m) / 343
    spectra = gains[..., None] * np.exp(-2j * np.pi * delays_s[..., None] * hertz)
    taps = np.fft.irfft(spectra * np.clip((8000 - hertz) / 600, 0, 1))
    return Responses(azimuths_deg, taps.transpose(0, 2, 1).astype(np.float32), 16_000)


def speech(duration_s=1.0, sample_rate_hz=16_000, seed=0):
    """A dry mono Sound."""
    rng = np.random.default_rng(seed)
    return Sound(synthetic_speech(duration_s, sample_rate_hz, rng), sample_rate_hz)


def scene(azimuth_deg, duration_s=1.0, *, head=None, sample_rate_hz=16_000, seed=0, **options):
    """A two-ear Sound of exactly that length. `options` are render's: t60_s, snr_db, hiss_db."""
    dry = speech(duration_s, sample_rate_hz, seed)
    head = head or sphere_responses(sample_rate_hz=sample_rate_hz)
    wet = render(dry, head, azimuth_deg, seed=seed, **options)
    return Sound(wet.audio[: len(dry.audio)], sample_rate_hz)


def takes(azimuths_deg=range(-90, 91, 15), duration_s=2.0, *, seed=0, **options):
    """One Take for each azimuth, each in another voice. `options` are those of `scene`."""
    sounds = [scene(a, duration_s, seed=seed + n, **options) for n, a in enumerate(azimuths_deg)]
    return tuple(
        Take(f"{azimuth_deg}.wav", float(azimuth_deg), sound, active_spans_s(sound))
        for azimuth_deg, sound in zip(azimuths_deg, sounds, strict=True)
    )


def write_sound(path, sound, subtype=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, sound.audio, round(sound.sample_rate_hz), subtype)
    return path


def write_sofa(path, responses=None, convention="SimpleFreeFieldHRIR", **fields):
    """Write responses with sofar. `fields` replace entries by sofar's names."""
    import sofar

    responses = responses or sphere_head()
    sofa = sofar.Sofa(convention)
    if hasattr(sofa, "Data_IR"):
        sofa.Data_IR = responses.taps.transpose(0, 2, 1)
    if hasattr(sofa, "Data_SamplingRate"):
        sofa.Data_SamplingRate = responses.sample_rate_hz
        sofa.Data_Delay = np.zeros((1, 2))
    sofa.ReceiverPosition = [[0, 0.09, 0], [0, -0.09, 0]]
    sofa.SourcePosition = [[azimuth_deg % 360, 0, 1.5] for azimuth_deg in responses.azimuths_deg]
    sofa.SourcePosition_Type, sofa.SourcePosition_Units = "spherical", "degree, degree, metre"
    for name, value in fields.items():
        setattr(sofa, name, value)
    sofar.write_sofa(str(path), sofa)
    return path
