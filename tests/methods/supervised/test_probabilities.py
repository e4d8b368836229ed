"""The shared step must make any scores honest, however good or bad they are."""

import numpy as np
import pytest
from support.densities import answers
from support.scenes import scene, sphere_head

from earpoint.audio.files import read_mono
from earpoint.heads.rooms import diffuse_noise
from earpoint.heads.sofa import read_sofa
from earpoint.methods.contract import Framing, Material
from earpoint.methods.gcc.method import Fisher
from earpoint.methods.gcc.options import GccOptions
from earpoint.methods.supervised.examples import make_examples
from earpoint.methods.supervised.probabilities import Probabilities
from earpoint.rendering.scene import render

FRAMING = Framing(16_000, 400, lag_s=0.1, hops_per_call=64)
AT_30_DEG = 12


class Stubborn:
    """Gives all of its votes to 30 degrees, whatever it hears."""

    def score(self, audio):
        return np.tile(np.eye(19)[AT_30_DEG], (len(audio) // FRAMING.hop_samples, 1))


@pytest.fixture(scope="module")
def believe():
    material = Material(sphere_head())
    examples = make_examples(material, 16_000, training_s=1, held_out_s=2, step_deg=10)
    rng = np.random.default_rng(0)
    probabilities = Probabilities.fit(lambda _: Stubborn(), FRAMING, 8, examples, rng, scenes=300)
    return lambda audio: probabilities.analyzer(Stubborn(), 8000).analyze(audio.astype("f")).density


def test_unanimous_votes_are_believed_only_when_they_are_right(believe):
    right, wrong = believe(scene(30).audio), believe(scene(-40).audio)
    near = slice(AT_30_DEG - 1, AT_30_DEG + 2)
    assert np.median(right[:, near].sum(axis=1)) > 0.8
    assert wrong[:, near].sum(axis=1).max() < 0.3
    assert np.median(wrong.sum(axis=1)) > 0.9
    assert set(wrong.argmax(axis=1)) == {AT_30_DEG}


def test_background_holds_no_source_yet_allows_a_guess(believe):
    rng = np.random.default_rng(1)
    hiss, diffuse = rng.standard_normal((160_000, 2)), diffuse_noise(sphere_head(), 160_000, rng)
    for audio in (np.zeros((4000, 2)), hiss, diffuse):
        density = believe(audio)
        assert density.sum(axis=1).max() < 0.2
        assert density[:, AT_30_DEG].min() > 0


def test_an_anechoic_calibration_is_right_or_unsure_in_a_noisy_room(data):
    fisher = Fisher.fit(Material(read_sofa(data / "test/rooms/surrey-anechoic.sofa")), GccOptions())
    room = read_sofa(data / "test/rooms/surrey-c.sofa")
    voices = sorted((data / "test/speech").iterdir())
    hits, confidences = [], []
    for voice, azimuth_deg in zip(voices, range(-90, 91, 15), strict=False):
        wet = render(read_mono(voice), room, azimuth_deg, snr_db=5).audio[:64_000]
        best_deg, confidence = answers(fisher, wet)
        hits.append(np.abs(best_deg - azimuth_deg) <= 10)
        confidences.append(confidence)
    hits, sure = np.concatenate(hits), np.concatenate(confidences) > 0.5
    assert hits.mean() < 0.9
    assert sure.mean() > 0.1
    assert hits[sure].mean() > 0.95
