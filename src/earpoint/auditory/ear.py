"""The outer and middle ear: sound pressure to the velocity of the stapes."""

from functools import lru_cache

import numpy as np

from earpoint.auditory import kernels
from earpoint.auditory.inputs import REFERENCE_PA, SAMPLE_RATE_HZ, checked_rate, checked_signal
from earpoint.util.arrays import Floats
from earpoint.util.lanes import new_records

_TAPS = 513

# Pressure gain from a headphone to the eardrum, by Hz (Pralong & Carlile 1996).
_OUTER_GAIN = {
    125: 1, 250: 1, 500: 1, 1000: 0.99485, 1237.4: 0.99485, 1531.1: 0.99485, 1894.6: 1.11451,
    2002.5: 1.23574, 2344.3: 1.86767, 2721.3: 2.82275, 3001.4: 2.18054, 3589.5: 1.44276,
    4001.3: 1.17356, 4441.5: 1.37016, 5004.2: 1.59969, 5495.9: 1.37016, 5997.4: 1.11451,
    6800.5: 0.64813, 6946.9: 0.63161, 7995.5: 0.27651, 8414.9: 0.08434, 9008.4: 0.08434,
}  # fmt: skip

# Stapes velocity at 0 dB SPL, by Hz (Goode et al. 1994; Lopez-Poveda & Meddis 2001).
_STAPES_NM_PER_S = {
    100: 1.181, 200: 2.363, 400: 4.475, 600: 7.706, 800: 9.813, 1000: 8.486, 1200: 6.728,
    1400: 6.235, 1600: 5.162, 1800: 4.405, 2000: 3.713, 2200: 3.397, 2400: 2.944, 2600: 2.653,
    2800: 2.268, 3000: 2.118, 3500: 1.766, 4000: 1.570, 4500: 1.153, 5000: 1.402, 5500: 1.233,
    6000: 1.009, 6500: 1.002, 7000: 0.8705, 7500: 0.8000, 8000: 0.7577, 8500: 0.7168,
    9000: 0.6781, 9500: 0.6240, 10000: 0.6000,
}  # fmt: skip


def outer_ear_taps(sample_rate_hz: float = SAMPLE_RATE_HZ) -> Floats:
    """Return the outer ear's linear-phase FIR, (513,), from pascals to pascals.

    Returns
    -------
    ndarray

    Examples
    --------
    >>> outer_ear_taps().shape
    (513,)
    """
    from scipy import signal

    nyquist_hz = checked_rate(sample_rate_hz) / 2
    gains = {0: 0, **{hz: gain for hz, gain in _OUTER_GAIN.items() if hz < nyquist_hz}}
    gains[nyquist_hz] = 0
    taps: Floats = signal.firwin2(_TAPS, list(gains), list(gains.values()), fs=sample_rate_hz)
    return taps


def middle_ear_taps(sample_rate_hz: float = SAMPLE_RATE_HZ) -> Floats:
    """Return the middle ear's minimum-phase FIR, (513,), from pascals to metres per second.

    Returns
    -------
    ndarray

    Examples
    --------
    >>> middle_ear_taps().shape
    (513,)
    """
    from scipy import signal

    nyquist_hz = checked_rate(sample_rate_hz) / 2
    table: dict[float, float] = {0: 0}
    table |= {hz: velocity for hz, velocity in _STAPES_NM_PER_S.items() if hz < nyquist_hz}
    for hz in range(11_000, int(nyquist_hz) + 1, 1000):
        table[hz] = table[hz - 1000] / 1.1
    last_hz = max(table)
    table[nyquist_hz] = table[last_hz] / (1 + 1e-4 * (nyquist_hz - last_hz))
    linear_phase = signal.firwin2(_TAPS, list(table), list(table.values()), fs=sample_rate_hz)
    magnitude = np.abs(np.fft.fft(linear_phase)) * 1e-9 / REFERENCE_PA
    phase = -signal.hilbert(np.log(magnitude)).imag
    return np.fft.ifft(magnitude * np.exp(1j * phase)).real


@lru_cache(maxsize=8)
def _reversed_taps(sample_rate_hz: float, outer_ear: bool) -> Floats:
    taps = middle_ear_taps(sample_rate_hz)
    if outer_ear:
        taps = np.convolve(outer_ear_taps(sample_rate_hz), taps)
    return np.pad(taps, (0, -len(taps) % kernels.FIR_STRIDE))[::-1].copy()


class Ear:
    """The outer and middle ear in series, for both sides. State carries over between calls.

    Parameters
    ----------
    outer_ear
        Turn it off for sound that already holds the ear canal's resonance.
    """

    def __init__(self, sample_rate_hz: float = SAMPLE_RATE_HZ, *, outer_ear: bool = True) -> None:
        self._reversed_taps = _reversed_taps(sample_rate_hz, outer_ear)
        self._earlier = np.zeros((2, len(self._reversed_taps) - 1))
        room = 2 * kernels.FIR_TILE_SAMPLES + len(self._reversed_taps)
        self._work = new_records(room, self._earlier.dtype)

    def process(self, pressure_pa: Floats) -> Floats:
        """Turn pressure at the ears, (samples, 2) in Pa, into the velocity of the stapes.

        Returns
        -------
        ndarray
            (samples, 2), in m/s.

        Examples
        --------
        >>> Ear().process(np.zeros((441, 2))).shape
        (441, 2)
        """
        pressure_pa = checked_signal(pressure_pa, "pressure_pa", 2)
        padded = np.ascontiguousarray(np.hstack([self._earlier, pressure_pa.T]))
        self._earlier = padded[:, len(pressure_pa) :].copy()
        stapes = np.empty((2, len(pressure_pa)))
        for side in range(2):
            kernels.filter_fir(self._reversed_taps, padded[side], self._work, stapes[side])
        return stapes.T
