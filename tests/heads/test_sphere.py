import numpy as np
import pytest
from scipy.special import eval_legendre, spherical_jn, spherical_yn

from earpoint.heads.interaural import interaural_delays_s
from earpoint.heads.sphere import SPEED_OF_SOUND_M_S, sphere_responses


def textbook_gain(ka, incidence_deg):
    orders = np.arange(40)
    slopes = spherical_jn(orders, ka, True) + 1j * spherical_yn(orders, ka, True)
    legendre = eval_legendre(orders, np.cos(np.radians(incidence_deg)))
    return abs(np.sum((-1j) ** orders * (2 * orders + 1) * legendre / slopes)) / ka**2


@pytest.mark.parametrize("frequency_hz", [250, 1000, 5000])
def test_gain_agrees_with_scipys_bessel_functions(frequency_hz):
    head = sphere_responses(0.09, np.array([-90.0, 0.0, 40.0, 90.0]))
    gains = abs(np.fft.rfft(head.taps[..., 0], 16_000)[:, frequency_hz])
    ka = 2 * np.pi * frequency_hz * 0.09 / SPEED_OF_SOUND_M_S
    assert gains == pytest.approx([textbook_gain(ka, a - 90) for a in head.azimuths_deg], rel=1e-3)


@pytest.mark.parametrize(("radius_m", "rate_hz"), [(0.03, 8000), (0.0875, 16_000), (0.12, 192_000)])
def test_left_ear_leads_by_about_woodworths_delay(radius_m, rate_hz):
    head = sphere_responses(radius_m, np.array([-30.0, 30.0]), rate_hz)
    woodworth_s = radius_m / SPEED_OF_SOUND_M_S * (np.pi / 6 + 0.5)
    right_s, left_s = interaural_delays_s(head)
    assert woodworth_s <= left_s <= 1.5 * woodworth_s
    assert right_s == pytest.approx(-left_s, abs=5e-6)
