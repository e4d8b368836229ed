"""Nominal microphones, against geometry."""

import numpy as np
import pytest

from earpoint import EarpointError
from earpoint.heads.microphones import FRONT_DEG, Microphones

HERTZ = np.linspace(0, 8000, 129)
AT_30, AT_90 = np.searchsorted(FRONT_DEG, [30, 90])


@pytest.mark.parametrize("typed", ["6cm", "60mm", "0.06m", " 6 CM", "6,0cm"])
def test_a_bare_pair_has_the_delay_of_its_spacing(typed):
    cues = Microphones.parse(typed).cues(HERTZ)
    assert cues.delays_s[AT_30] == pytest.approx(0.03 / 343)
    assert not cues.level_difference_db.any()


@pytest.mark.parametrize("typed", ["6", "6in", "0cm", "2m", "binaural", ""])
def test_a_spacing_needs_its_unit_and_a_sane_size(typed):
    with pytest.raises(EarpointError, match="mics"):
        Microphones.parse(typed)


def test_crossed_cardioids_differ_in_level_alone():
    cues = Microphones.parse("xy").cues(HERTZ)
    expected = (1 + np.cos(np.radians(15))) / (1 + np.cos(np.radians(75)))
    assert cues.level_difference_db[AT_30] == pytest.approx(20 * np.log10(expected), abs=0.05)
    assert np.allclose(cues.phase, 1)


def test_half_a_head_does_the_same_an_octave_higher():
    whole, half = Microphones().cues(HERTZ / 2), Microphones("head", 0.0875).cues(HERTZ)
    assert 600e-6 < whole.delays_s[AT_90] < 800e-6
    assert np.allclose(half.phase, whole.phase)
    assert np.allclose(half.level_difference_db, whole.level_difference_db)
