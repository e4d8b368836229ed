"""Short responses all round a head, from its measured responses or from labelled audio."""

from collections.abc import Sequence

import numpy as np

from earpoint.audio.convolution import fft_size
from earpoint.audio.stft import hann
from earpoint.heads.cues import Cues
from earpoint.heads.interaural import cues_of, responses_of
from earpoint.heads.responses import Responses
from earpoint.methods.supervised.segments import floored, phase_transform, segment_spectra
from earpoint.util.arrays import Floats

_ALL_ROUND_DEG = np.arange(-177.5, 181, 2.5)
_FRAME_S = 0.02
_MOST_FRAMES = 2000


def frame_samples(sample_rate_hz: float) -> int:
    """Return the length of the frames in which a head's cues are read: 20 to 40 ms."""
    return fft_size(round(_FRAME_S * sample_rate_hz))


def head_all_round(responses: Responses, sample_rate_hz: int) -> Responses:
    """Return the direct sound's responses every 2.5 degrees, at `sample_rate_hz`."""
    return _all_round(cues_of(responses, _frequencies_hz(sample_rate_hz)))


def apparent_head(labelled: Sequence[tuple[float, Floats]], sample_rate_hz: int) -> Responses:
    """Return responses every 2.5 degrees with the interaural phase and level of labelled audio.

    `labelled` holds pairs of an azimuth in degrees and (samples, 2). What both ears share belongs
    to the source as much as to the head, so it is left flat.
    """
    size, frequencies_hz = frame_samples(sample_rate_hz), _frequencies_hz(sample_rate_hz)
    azimuths_deg, members = np.unique([pair[0] for pair in labelled], return_inverse=True)
    cross = np.zeros((len(azimuths_deg), len(frequencies_hz)), complex)
    powers = np.zeros((len(azimuths_deg), 2, len(frequencies_hz)))
    for member, (_, audio) in zip(members, labelled, strict=True):
        step = max(size // 2, len(audio) // _MOST_FRAMES)
        spectra = segment_spectra(audio, hann(size), step, size)
        cross[member] += phase_transform(spectra[0] * spectra[1].conj()).mean(axis=0)
        powers[member] += np.mean(np.abs(spectra) ** 2, axis=1)
    levels_db = 10 * np.log10(floored(powers)).mT
    levels_db -= levels_db.mean(axis=2, keepdims=True)
    return _all_round(Cues.from_cross_spectra(azimuths_deg, frequencies_hz, cross, levels_db))


def _frequencies_hz(sample_rate_hz: int) -> Floats:
    return np.fft.rfftfreq(frame_samples(sample_rate_hz), 1 / sample_rate_hz)


def _all_round(cues: Cues) -> Responses:
    head = responses_of(cues.at(_ALL_ROUND_DEG))
    return Responses(head.azimuths_deg, head.taps.astype(np.float32), head.sample_rate_hz)
