import numpy as np
import pytest

from earpoint.auditory import AuditoryModel, Cochlea, Ear, at_level, erb_centres_hz
from earpoint.errors import EarpointError
from earpoint.output.auditory_plots import plot_cochleagram, plot_ear, plot_lateralization

TONE_ON_THE_RIGHT = at_level(
    np.sin(2 * np.pi * 1000 * np.arange(4410) / 44_100)[:, None] * [1, 4], 30
)


def images(figure):
    return {axes.get_title(): axes.images[0].get_array() for axes in figure.axes if axes.images}


def test_cochleagram_shows_a_tone_in_its_band_and_its_ear():
    shown = images(plot_cochleagram(Cochlea().process(Ear().process(TONE_ON_THE_RIGHT))))
    left, right = (shown[ear][:, 500:].mean(axis=1) for ear in ("left ear", "right ear"))
    assert erb_centres_hz()[right.argmax()] == pytest.approx(1000, rel=0.1)
    assert right.max() > left.max() + 3


def test_lateralization_shows_the_right_as_positive(tmp_path):
    figure = plot_lateralization(AuditoryModel().process(TONE_ON_THE_RIGHT))
    figure.savefig(tmp_path / "olives.png")
    assert images(figure)["LSO"][9, 500:].min() > 0


def test_ear_plot_shows_the_canal_resonance():
    frequencies_hz, gains_db = plot_ear().axes[0].lines[0].get_data()
    assert frequencies_hz[gains_db.argmax()] == pytest.approx(2720, abs=60)


def test_nothing_to_plot_is_an_error():
    with pytest.raises(EarpointError, match="no samples"):
        plot_cochleagram(np.zeros((0, 2, 27)))
