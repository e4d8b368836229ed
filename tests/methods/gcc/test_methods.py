"""What the three methods do beyond the contract that all methods share."""

import numpy as np
import pytest
from support.densities import answers, density_of
from support.scenes import scene, speech, sphere_head, takes

from earpoint.angles import arc_deg
from earpoint.errors import EarpointError
from earpoint.heads.responses import Responses
from earpoint.heads.sphere import sphere_responses
from earpoint.methods.contract import Material, State
from earpoint.methods.gcc.method import Fisher, Peak, Perceptron
from earpoint.methods.gcc.options import GccOptions, PerceptronOptions
from earpoint.methods.registry import method_options


def fit(method, material=None, **options):
    options = {"step_deg": 10, **options}
    return method.fit(material or Material(sphere_head()), method_options(method.name, **options))


def heard_at_deg(method, azimuth_deg, **options):
    best_deg, confidence = answers(method, scene(azimuth_deg, seed=9, **options).audio)
    assert np.median(confidence) > 0.7
    return np.median(best_deg)


@pytest.fixture(scope="module")
def perceptron():
    return fit(Perceptron)


@pytest.mark.parametrize(
    ("method", "options"),
    [
        (Fisher, {"decision": "scot"}),
        (Peak, {"decision": "smoothed", "bins": 81}),
        (Peak, {"weighting": "equalized"}),
        (Perceptron, {"weighting": "plain", "decision": "smoothed", "kernel": "rbf"}),
        (Perceptron, {"kernel": "linear", "budget": 0, "segments": 1}),
        (Fisher, {"segment_ms": 32, "overlap_ms": 0, "fft_size": 1000, "segments": 8}),
    ],
)
def test_each_variant_locates_in_any_split_and_after_saving(method, options):
    fitted = fit(method, **options)
    assert heard_at_deg(fitted, -40) == -40
    hop = fitted.framing.hop_samples
    audio = scene(30, t60_s=0.3).audio[: 30 * hop]
    analyzer = method.from_state(fitted.state()).analyzer(8000)
    parts = [analyzer.analyze(part).density for part in np.split(audio, [hop, 2 * hop, 19 * hop])]
    np.testing.assert_allclose(np.concatenate(parts), density_of(fitted, audio), atol=2e-3)


def test_a_head_the_size_of_an_aibo_trained_on_given_speech():
    head = sphere_head(radius_m=0.035)
    fisher = fit(Fisher, Material(head, speech=(speech(1.5, 22_050),)))
    assert fisher.correlator.max_lag <= 7
    assert heard_at_deg(fisher, 50, head=head) == 50


def test_front_is_told_from_back_only_on_request_and_only_where_it_can_be():
    ears_set_back = sphere_head(frontal=False)
    assert heard_at_deg(fit(Fisher, Material(ears_set_back)), 150, head=ears_set_back) == 30

    circle = fit(Fisher, Material(sphere_responses()), full_circle=True)
    assert not circle.grid.mirrored
    _, confidence = answers(circle, scene(150).audio)
    assert confidence.max() < 0.75


def test_an_update_follows_a_head_that_has_turned_on_its_mount(perceptron):
    labels_deg = np.arange(-90, 91, 10)
    turned = Responses(labels_deg, sphere_responses(azimuths_deg=labels_deg + 20).taps, 16_000)
    updated = perceptron.partial_fit(Material(takes=takes(labels_deg, head=turned)))
    assert heard_at_deg(perceptron, -30, head=turned) == -10
    assert heard_at_deg(updated, -30, head=turned) == -30
    assert len(updated.classifier.supports) == PerceptronOptions.budget


def test_an_update_from_one_direction_unlearns_no_other(perceptron):
    updated = perceptron.partial_fit(Material(takes=takes([30], 6.0, t60_s=0.5)))
    for azimuth_deg in (-60, 0, 20, 30, 50):
        assert arc_deg(azimuth_deg, heard_at_deg(updated, azimuth_deg)) == 0


def test_an_update_refuses_a_direction_that_has_no_class():
    narrow = fit(Perceptron, Material(takes=takes([-20, 0, 20])))
    with pytest.raises(EarpointError, match="no class near 70°"):
        narrow.partial_fit(Material(takes=takes([0, 70])))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weighting": "roth"}, "one of phat, equalized, plain"),
        ({"segments": 0}, "from 1 to"),
        ({"segments": 2.5}, "whole number"),
        ({"step_deg": float("nan")}, "`step_deg` must lie"),
        ({"overlap_ms": 16}, "less than `segment_ms`"),
        ({"segments": 400, "overlap_ms": 0}, "fewer `segments`"),
        ({"fft_size": 128}, "segment of 256 samples"),
        ({"decision": "scot", "weighting": "plain"}, "its own weighting"),
    ],
)
def test_impossible_options_are_refused(options, message):
    with pytest.raises(EarpointError, match=message):
        GccOptions(**options)


def test_a_state_with_any_array_cut_short_is_refused(perceptron):
    state = perceptron.state()
    for name, array in state.arrays.items():
        with pytest.raises(ValueError):  # noqa: PT011 (the wording is NumPy's)
            Perceptron.from_state(State(state.settings, {**state.arrays, name: array[:-1]}))
