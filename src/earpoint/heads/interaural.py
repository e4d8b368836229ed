"""From impulse responses to interaural cues and back."""

import numpy as np

from earpoint.heads.cues import Cues, lead, unit_phasor
from earpoint.heads.responses import Responses, thinned
from earpoint.util.arrays import Floats

_BEFORE_ONSET_S = 1e-3
# Long enough for the pinna and the shoulders, and over before the floor answers.
_AFTER_ONSET_S = 4.5e-3
_FADE_OUT_S = 1.5e-3
_ONSET_SHARE_OF_PEAK = 0.25
_LEVEL_FLOOR = 1e-4
_REBUILT_S = 8e-3
_REBUILT_ONSET_S = 2.5e-3


def direct_part(responses: Responses) -> Responses:
    """Keep the first few milliseconds from each direction: the head without the room."""
    rate_hz = responses.sample_rate_hz
    before, after = round(_BEFORE_ONSET_S * rate_hz), round(_AFTER_ONSET_S * rate_hz)
    strength = np.maximum(np.abs(responses.taps[..., 0]), np.abs(responses.taps[..., 1]))
    onsets = (strength >= _ONSET_SHARE_OF_PEAK * strength.max(axis=1, keepdims=True)).argmax(axis=1)
    offsets = np.arange(-before, after)
    index = onsets[:, None] + offsets
    inside = (index >= 0) & (index < strength.shape[1])
    taps = responses.taps[np.arange(len(index))[:, None], index * inside]
    ramps = np.minimum(
        2 * (offsets + before + 1) / before, (after - offsets) / rate_hz / _FADE_OUT_S
    )
    window = np.sin(np.pi / 2 * np.minimum(ramps, 1)) ** 2
    return Responses(responses.azimuths_deg, taps * (window * inside)[..., None], rate_hz)


def cues_of(responses: Responses, frequencies_hz: Floats) -> Cues:
    """Measure the direct sound's cues. Frequencies past the responses' own keep only the delay."""
    direct = direct_part(responses)
    times_s = np.arange(direct.taps.shape[1]) / direct.sample_rate_hz
    highest_hz = direct.sample_rate_hz / 2
    spectra = lead(-times_s, np.minimum(frequencies_hz, highest_hz)).T @ direct.taps
    cross = unit_phasor(spectra[..., 0] * spectra[..., 1].conj())
    magnitude = np.abs(spectra)
    levels_db = 20 * np.log10(magnitude + _LEVEL_FLOOR * magnitude.max() + 1e-30)
    measured = frequencies_hz <= highest_hz
    cues = Cues.from_cross_spectra(direct.azimuths_deg, frequencies_hz, cross * measured, levels_db)
    cues.remainder[:, ~measured] = 1
    return cues


def responses_of(cues: Cues) -> Responses:
    """Build short anechoic responses from cues whose bins run evenly from 0 to half the rate."""
    rate_hz = 2 * float(cues.frequencies_hz[-1])
    log_gains = cues.levels_db * (np.log(10) / 20)
    # No cue depends on the phase that both ears share, so it is the most compact one.
    cepstrum = np.fft.irfft(log_gains.mean(axis=2))
    cepstrum[:, cepstrum.shape[1] // 2 :] = 0
    shared = np.exp(2j * np.fft.rfft(cepstrum).imag)
    remainder, left_is_far = unit_phasor(cues.remainder), cues.delays_s[:, None] < 0
    left = lead(cues.delays_s / 2 - _REBUILT_ONSET_S, cues.frequencies_hz)
    right = lead(-cues.delays_s / 2 - _REBUILT_ONSET_S, cues.frequencies_hz)
    left *= np.where(left_is_far, remainder, 1)
    right *= np.where(left_is_far, 1, remainder.conj())
    spectra = np.exp(log_gains) * shared[..., None] * np.stack([left, right], axis=2)
    taps = np.fft.irfft(spectra, axis=1)[:, : round(_REBUILT_S * rate_hz)]
    return Responses(cues.azimuths_deg, taps, rate_hz)


def interaural_delays_s(responses: Responses) -> Floats:
    """Return how far the left ear leads for each direction, shaped (directions,)."""
    return cues_of(responses, np.linspace(0, 8000, 129)).delays_s


def interpolate_responses(responses: Responses, azimuths_deg: Floats) -> Responses:
    """Return short anechoic responses at other azimuths, at the same rate."""
    rate_hz = responses.sample_rate_hz
    frequencies_hz = np.fft.rfftfreq(2 * round(2 * _REBUILT_S * rate_hz), 1 / rate_hz)
    cues = cues_of(thinned(responses), frequencies_hz).at(np.asarray(azimuths_deg, float))
    return Responses(cues.azimuths_deg, responses_of(cues).taps, rate_hz, responses.elevation_deg)
