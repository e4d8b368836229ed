"""The design of the dual resonance nonlinear (DRNL) filterbank (Lopez-Poveda & Meddis 2001)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from earpoint.errors import EarpointError
from earpoint.util.arrays import Floats

_ERB_SCALE, _ERB_PER_HZ = 9.2645, 0.00437


def erb_centres_hz(low_hz: float = 250.0, high_hz: float = 8000.0) -> Floats:
    """Return centre frequencies one ERB apart, centred in a range: 27 by default.

    Returns
    -------
    ndarray
        (bands,), ascending.

    Examples
    --------
    >>> len(erb_centres_hz(250, 1000))
    9
    """
    if not 0 < low_hz <= high_hz < np.inf:
        raise EarpointError(f"a band range needs 0 < low <= high; got {low_hz} to {high_hz} Hz")
    low, high = _ERB_SCALE * np.log1p(_ERB_PER_HZ * np.array([low_hz, high_hz]))
    steps = np.arange(int(high - low) + 1)
    centres_hz: Floats = np.expm1(((low + high - steps[-1]) / 2 + steps) / _ERB_SCALE) / _ERB_PER_HZ
    return centres_hz


@dataclass(frozen=True)
class Drnl:
    """The parameters of each band, all shaped (bands,). The output sums two paths::

        linear:     gain -> 2 gammatones -> 4 low-passes
        nonlinear:  3 gammatones -> broken stick -> 3 gammatones -> 3 low-passes

    The broken stick is sign(x) min(`stick_gain` |x|, `stick_compressed_gain` |x|^0.25), with x in
    m/s. A path's frequency is both its gammatones' centre and its low-passes' cutoff.
    Use `dataclasses.replace` to silence a path or to model damage.
    """

    centres_hz: Floats
    linear_hz: Floats
    linear_bandwidth_hz: Floats
    linear_gain: Floats
    nonlinear_hz: Floats
    nonlinear_bandwidth_hz: Floats
    stick_gain: Floats
    stick_compressed_gain: Floats

    @classmethod
    def human(cls, centres_hz: Floats | None = None) -> Self:
        """Return the average listener's bands, by default at `erb_centres_hz()`.

        Returns
        -------
        Drnl

        Examples
        --------
        >>> Drnl.human(np.array([500, 1000])).nonlinear_bandwidth_hz.round()
        array([114., 195.])
        """
        centres = erb_centres_hz() if centres_hz is None else np.array(centres_hz, float, ndmin=1)
        if centres.ndim != 1 or not centres.size or not np.all(centres > 0):
            raise EarpointError("centres_hz must be a list of one or more positive frequencies")

        def power_law(log_factor: float, exponent: float) -> Floats:
            return np.asarray(10**log_factor * centres**exponent)

        return cls(
            centres_hz=centres,
            linear_hz=power_law(-0.06762, 1.01679),
            linear_bandwidth_hz=power_law(0.03728, 0.78563),
            linear_gain=power_law(4.20405, -0.47909),
            nonlinear_hz=power_law(-0.05252, 1.01650),
            nonlinear_bandwidth_hz=power_law(-0.03193, 0.77426),
            stick_gain=power_law(1.40298, 0.81916),
            stick_compressed_gain=power_law(1.61912, -0.81867),
        )

    def coefficients(self, sample_rate_hz: float) -> dict[str, Floats]:
        """Return both paths' gains and filters at a sample rate, by name.

        Returns
        -------
        dict of str to ndarray
            Each gain is (bands,). Each biquad is (5, bands): b0, b1, b2, a1 and a2.

        Examples
        --------
        >>> Drnl.human().coefficients(44_100)["linear_gammatone"].shape
        (5, 27)
        """
        highest_hz = max(self.linear_hz.max(), self.nonlinear_hz.max())
        if highest_hz >= sample_rate_hz / 2:
            raise EarpointError(
                f"a band's filter at {highest_hz:.0f} Hz does not fit a sample rate of "
                f"{sample_rate_hz:g} Hz; use lower bands or resample"
            )
        per_hz = 2 * np.pi / sample_rate_hz
        linear, nonlinear = self.linear_hz * per_hz, self.nonlinear_hz * per_hz
        return {
            "linear_gain": self.linear_gain,
            "linear_gammatone": _gammatone(linear, self.linear_bandwidth_hz * per_hz),
            "linear_lowpass": _butterworth(linear),
            "stick_gain": self.stick_gain,
            "stick_compressed_gain": self.stick_compressed_gain,
            "nonlinear_gammatone": _gammatone(nonlinear, self.nonlinear_bandwidth_hz * per_hz),
            "nonlinear_lowpass": _butterworth(nonlinear),
        }


def _gammatone(centre_rad: Floats, bandwidth_rad: Floats) -> Floats:
    """Return first-order gammatones with unit gain at the centre."""
    radius = np.exp(-bandwidth_rad)
    zero = radius * np.cos(centre_rad)
    delay = np.exp(-1j * centre_rad)
    gain = np.abs((1 - 2 * zero * delay + (radius * delay) ** 2) / (1 - zero * delay))
    return np.stack([gain, -gain * zero, np.zeros_like(gain), -2 * zero, radius**2])


def _butterworth(cutoff_rad: Floats) -> Floats:
    """Return second-order low-passes, for all bands at once as SciPy cannot."""
    k = np.tan(cutoff_rad / 2)
    terms = np.stack([k**2, 2 * k**2, k**2, 2 * (k**2 - 1), 1 - np.sqrt(2) * k + k**2])
    biquads: Floats = terms / (1 + np.sqrt(2) * k + k**2)
    return biquads
