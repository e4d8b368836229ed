"""From calibration material to classes of training and held-out audio."""

from dataclasses import replace

import numpy as np
import pytest
from support.scenes import sphere_head, takes

from earpoint.audio.sound import Sound
from earpoint.errors import EarpointError
from earpoint.heads.interaural import interaural_delays_s
from earpoint.heads.sphere import sphere_responses
from earpoint.methods.contract import Material
from earpoint.methods.supervised.examples import make_examples
from earpoint.takes.take import Take


def examples_of(material, **options):
    return make_examples(material, 16_000, training_s=1, held_out_s=0.5, **options)


@pytest.mark.parametrize(
    ("labels_deg", "classes_deg"),
    [
        ([-10, 0, 10], [-10, 0, 10]),
        ([-15, 0, 15], [-15, -10, -5, 0, 5, 10, 15]),
        ([0, 6, 7, 173.5], [0, 6.5]),
    ],
)
def test_takes_keep_their_angles_and_wide_gaps_are_filled(labels_deg, classes_deg):
    examples = examples_of(Material(takes=takes(labels_deg, 1.0)))
    assert examples.grid.mirrored
    assert examples.grid.azimuths_deg.tolist() == classes_deg
    for part in (examples.training, examples.held_out):
        assert {direction for direction, _ in part} == set(range(len(classes_deg)))


def test_pauses_are_left_out_and_the_held_out_part_comes_later():
    seconds = np.arange(10 * 16_000) / 16_000
    tones = np.sin(2 * np.pi * np.select([seconds < 3, seconds < 8], [500, 1000], 2000) * seconds)
    sound = Sound(np.column_stack([tones, tones]), 16_000)
    take = Take("take", 0, sound, np.array([[0.0, 3.0], [8.0, 9.0]]))
    examples = examples_of(Material(takes=(take, replace(take, azimuth_deg=10))))
    for (_, audio), tone_hz in [(examples.training[0], 500), (examples.held_out[0], 2000)]:
        power = np.abs(np.fft.rfft(audio[:, 0])) ** 2
        near = np.abs(np.fft.rfftfreq(len(audio), 1 / 16_000) - tone_hz) < 50
        assert power[near].sum() > 0.99 * power.sum()


def test_the_head_found_in_takes_has_the_true_delays():
    head = examples_of(Material(takes=takes(range(-90, 91, 30), sample_rate_hz=44_100))).head
    true_s = interaural_delays_s(sphere_responses(azimuths_deg=head.azimuths_deg))
    np.testing.assert_allclose(interaural_delays_s(head), true_s, atol=35e-6)


def test_responses_give_an_even_grid_as_far_as_they_reach():
    narrow = sphere_responses(azimuths_deg=np.array([-30.0, 0.0, 45.0]), sample_rate_hz=48_000)
    assert examples_of(Material(narrow)).grid.azimuths_deg.tolist() == list(range(-30, 46, 5))
    circle = examples_of(Material(sphere_head(30, frontal=False)), step_deg=20, full_circle=True)
    assert circle.grid.azimuths_deg.tolist() == list(range(-160, 181, 20))


def test_material_that_cannot_serve_is_refused():
    with pytest.raises(EarpointError, match="do not surround"):
        examples_of(Material(sphere_head()), full_circle=True)
    with pytest.raises(EarpointError, match="one class"):
        examples_of(Material(takes=takes([30, 150], 1.0)))
    with pytest.raises(EarpointError, match="only silence"):
        examples_of(Material(sphere_head(), speech=(Sound(np.zeros(8000), 16_000),)))
