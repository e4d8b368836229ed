"""The simplest head there is: a rigid sphere with two ears on its equator."""

import numpy as np

from earpoint.angles import wrap_deg
from earpoint.audio.convolution import fft_size
from earpoint.heads.responses import Responses
from earpoint.heads.rings import check_elevation
from earpoint.util.arrays import Complexes, Floats

SPEED_OF_SOUND_M_S = 343.0

_LEAD_SAMPLES = 16
_ROLL_OFF_FROM_NYQUIST = 0.85


def sphere_responses(
    radius_m: float = 0.0875,
    azimuths_deg: Floats | None = None,
    sample_rate_hz: float = 16_000,
    ear_azimuth_deg: float = 90.0,
    *,
    elevation_deg: float = 0.0,
) -> Responses:
    """Return a rigid sphere's responses to distant sources, from Rayleigh's series.

    Parameters
    ----------
    azimuths_deg : (directions,)
        By default the full circle in steps of 5 degrees.
    ear_azimuth_deg
        Where the left ear sits; the right one mirrors it. At 90, front and back sound the same.
    elevation_deg
        How far above the horizontal plane the sources lie.

    Returns
    -------
    Responses

    Examples
    --------
    >>> earpoint.sphere_responses(0.07, np.array([330, 30])).azimuths_deg
    array([-30.,  30.])
    """
    check_elevation(elevation_deg)
    if azimuths_deg is None:
        azimuths_deg = np.arange(0.0, 360.0, 5.0)
    azimuths_deg = np.unique(wrap_deg(np.asarray(azimuths_deg, float)))
    radius_samples = radius_m / SPEED_OF_SOUND_M_S * sample_rate_hz
    size = fft_size(int(np.ceil(16 * radius_samples + 4 * _LEAD_SAMPLES)))
    cycles_per_sample = np.fft.rfftfreq(size)

    incidence_deg = azimuths_deg[:, None] - [ear_azimuth_deg, -ear_azimuth_deg]
    modes = _modes(2 * np.pi * cycles_per_sample[1:] * radius_samples)
    pressure = np.ones((*incidence_deg.shape, len(cycles_per_sample)), complex)
    facing = np.cos(np.radians(incidence_deg)) * np.cos(np.radians(elevation_deg))
    pressure[..., 1:] = np.polynomial.legendre.legvander(-facing, len(modes) - 1) @ modes

    # Fading out before Nyquist keeps fractional delays from ringing around the whole response.
    fade = np.interp(2 * cycles_per_sample, [_ROLL_OFF_FROM_NYQUIST, 1], [np.pi / 2, 0])
    lead = np.exp(-2j * np.pi * cycles_per_sample * (radius_samples + _LEAD_SAMPLES))
    taps = np.fft.irfft(pressure * np.sin(fade) ** 2 * lead).transpose(0, 2, 1)
    return Responses(
        azimuths_deg, np.ascontiguousarray(taps, np.float32), sample_rate_hz, elevation_deg
    )


def _modes(ka: Floats) -> Complexes:
    """Return each Legendre order's share of the surface pressure: (orders, frequencies).

    `ka` is the wave number times the radius. The spherical Hankel functions h overflow at high
    orders, so the recurrence carries 1 / h and the ratio of each h to the one before.
    """
    modes = np.empty((int(ka.max()) + 20, len(ka)), complex)
    ratio, inverse = np.full(len(ka), -1j), 1j * ka * np.exp(-1j * ka)
    for order in range(len(modes)):
        inverse_slope = inverse / (1 / ratio - (order + 1) / ka)
        modes[order] = 1j ** (order + 1) * (2 * order + 1) * inverse_slope / ka**2
        ratio = (2 * order + 1) / ka - 1 / ratio
        inverse = inverse / ratio
    # The series counts phase the physicists' way, opposite to the FFT's.
    return modes.conj()
