"""Finding the stretches of a take in which its source sounds."""

import numpy as np

from earpoint.audio.sound import Sound
from earpoint.audio.stft import hann, stft_blocks
from earpoint.heads.cues import best_delays_s, lead
from earpoint.util.arrays import Complexes, Flags, Floats

FRAME_S = 0.02

_BAND_EDGES_HZ = (150, 400, 800, 1500, 2500, 4000, 7500)
_FLOOR_PERCENTILE = 10
_LOUDEST_S = 0.2
# Steady noise by itself rises up to about 5 dB above its floor.
_CLEAR_DB = 8.0
_PEAK_MARGIN_DB = 3.0
_BELOW_LOUDEST_DB = 25.0
_SMALLEST_COHERENCE = 0.3
_FAINTEST_COHERENCE = 0.13
_TREBLE_HZ = 1500.0
_POOLED_BINS = 8
_BRIDGE_FRAMES = 3
_SHORTEST_FRAMES = 2


def active_spans_s(sound: Sound) -> Floats:
    """Return the start and end of each stretch in which a source sounds: (spans, 2), in seconds.

    The sound is (samples, 2), or mono. A source stands out from the take's own noise floor, band
    by band, so that hum does not hide it. Where nothing stands out, the take is either all source,
    such as noise from a loudspeaker, or all background; only a source gives both ears the same
    signal.
    """
    spectra, frequencies_hz = frame_spectra(sound)
    bands = np.unique(np.searchsorted(frequencies_hz, _BAND_EDGES_HZ[:-1]))
    powers = np.add.reduceat(np.sum(np.abs(spectra) ** 2, axis=1), bands, axis=1)
    sounding = powers.sum(axis=1) > 1e-10 * powers.sum(axis=1).max(initial=0)
    if sounding.sum() < _SHORTEST_FRAMES:
        return np.empty((0, 2))

    floors = np.percentile(powers[sounding], _FLOOR_PERCENTILE, axis=0)
    # An empty band, as in low-passed sound, holds only rounding noise, which must not count.
    floors = np.maximum(floors, 1e-6 * powers[sounding].mean(axis=0).max())
    rise_db = 10 * np.log10(np.mean(powers / floors, axis=1) + 1e-30)
    loudest = min(round(_LOUDEST_S / FRAME_S), 1 + int(sounding.sum()) // 10)
    loudest_db = np.sort(rise_db)[-loudest]
    if loudest_db >= _CLEAR_DB:
        usual_peak_db = np.percentile(rise_db[rise_db >= _CLEAR_DB], 80)
        above_noise_db = min(_CLEAR_DB, loudest_db - _PEAK_MARGIN_DB)
        active = rise_db >= max(above_noise_db, usual_peak_db - _BELOW_LOUDEST_DB)
    elif _coherence(spectra[sounding], frequencies_hz) >= _SMALLEST_COHERENCE:
        active = rise_db >= np.median(rise_db[sounding]) - _CLEAR_DB
    else:
        return np.empty((0, 2))
    return spans_of(active) * frame_samples(sound) / sound.sample_rate_hz


def has_a_direction(sound: Sound) -> bool:
    """Say whether both ears hear more of the same than diffuse noise would give them."""
    return _coherence(*frame_spectra(sound)) >= _FAINTEST_COHERENCE


def frame_samples(sound: Sound) -> int:
    return round(FRAME_S * sound.sample_rate_hz)


def frame_spectra(sound: Sound) -> tuple[Complexes, Floats]:
    """Return spectra of back-to-back 20 ms frames, (frames, ears, bins), and their frequencies."""
    size = frame_samples(sound)
    audio = sound.audio if sound.audio.ndim == 2 else sound.audio[:, None]
    frequencies_hz = np.fft.rfftfreq(size, 1 / sound.sample_rate_hz)
    kept = slice(*np.searchsorted(frequencies_hz, (_BAND_EDGES_HZ[0], _BAND_EDGES_HZ[-1])))
    # The periodic Hann window keeps a DC offset out of these bins.
    blocks = [
        block[..., kept].swapaxes(0, 1).copy() for block in stft_blocks(audio, hann(size), size)
    ]
    return np.concatenate(blocks, dtype=np.complex64), frequencies_hz[kept]


def _coherence(spectra: Complexes, frequencies_hz: Floats) -> float:
    """Return how alike the ears are, from 0 to 1, averaged over the bins that hold sound.

    Neighbouring bins are pooled, which evens out chance, and the bass is left out if there is
    more, as diffuse noise is alike there too.
    """
    amplitudes = np.linalg.norm(spectra, axis=0)
    powers = amplitudes[0] * amplitudes[-1]
    held = powers > 1e-4 * powers.mean()
    treble = held & (frequencies_hz >= _TREBLE_HZ)
    held = treble if treble.sum() >= _POOLED_BINS else held
    if not held.any():
        return 0.0
    cross = np.sum(spectra[:, 0] * spectra[:, -1].conj(), axis=0)[None, held] / powers[held]
    cross = cross * lead(-best_delays_s(cross, frequencies_hz[held]), frequencies_hz[held])
    pooled = np.add.reduceat(cross[0], np.arange(0, held.sum(), _POOLED_BINS))
    return float(np.abs(pooled).sum() / held.sum())


def spans_of(active: Flags) -> Floats:
    """Return runs of active frames, joined across the briefest gaps, without lone frames."""
    runs = np.flatnonzero(np.diff(active, prepend=False, append=False)).reshape(-1, 2)
    apart = runs[1:, 0] - runs[:-1, 1] > _BRIDGE_FRAMES
    starts = np.concatenate([runs[:1, 0], runs[1:, 0][apart]])
    ends = np.concatenate([runs[:-1, 1][apart], runs[-1:, 1]])
    return np.column_stack([starts, ends])[ends - starts >= _SHORTEST_FRAMES].astype(float)
