"""The classifiers against independent implementations."""

import numpy as np
import pytest
from scipy.stats import multivariate_normal
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.metrics.pairwise import polynomial_kernel, rbf_kernel
from support.scenes import scene

from earpoint.methods.gcc.classifying import labelled_waveforms, shuffled
from earpoint.methods.gcc.fisher import FisherDiscriminant
from earpoint.methods.gcc.peak import PeakHistograms, peak_lags
from earpoint.methods.gcc.perceptron import Kernel, KernelPerceptron
from earpoint.methods.gcc.waveforms import Correlator
from earpoint.methods.gcc.widrow_hoff import WidrowHoff
from earpoint.methods.supervised.examples import Example

AZIMUTHS_DEG = (-60, -20, 0, 10, 45)
CLASSES = len(AZIMUTHS_DEG)


def waveforms_and_labels(seed):
    examples = [
        Example(label, scene(azimuth_deg, 2.0, t60_s=0.4, hiss_db=30, seed=seed).audio)
        for label, azimuth_deg in enumerate(AZIMUTHS_DEG)
    ]
    return shuffled(*labelled_waveforms(Correlator(13), examples), np.random.default_rng(seed))


@pytest.fixture(scope="module")
def training():
    return waveforms_and_labels(0)


@pytest.fixture(scope="module")
def unseen():
    return waveforms_and_labels(1)


def error_rate(classifier, waveforms, labels):
    return np.mean(classifier.scores(waveforms).argmax(axis=1) != labels)


def test_fisher_agrees_with_scikit_learn(training, unseen):
    qda = QuadraticDiscriminantAnalysis().fit(training[0].astype(float), training[1])
    scores = FisherDiscriminant.fit(*training, CLASSES).scores(unseen[0])
    assert np.mean(scores.argmax(axis=1) == qda.predict(unseen[0])) > 0.998
    likelihoods = np.exp(scores - scores.max(axis=1, keepdims=True))
    posterior = likelihoods / likelihoods.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(posterior, qda.predict_proba(unseen[0]), atol=0.02)


def test_fisher_scores_are_log_densities(training, unseen):
    members = training[0][training[1] == 2].astype(float)
    expected = multivariate_normal(members.mean(axis=0), np.cov(members.T)).logpdf(unseen[0])
    scores = FisherDiscriminant.fit(*training, CLASSES).scores(unseen[0])
    np.testing.assert_allclose(scores[:, 2], expected, atol=1e-3)


@pytest.mark.parametrize("copies", [1, 50])
def test_fisher_is_safe_on_singular_data(copies):
    points = np.eye(27)[:3]
    fisher = FisherDiscriminant.fit(points.repeat(copies, axis=0), np.arange(3).repeat(copies), 3)
    scores = fisher.scores(points + 0.05)
    assert np.isfinite(scores).all()
    assert scores.argmax(axis=1).tolist() == [0, 1, 2]


def equation_8(waveforms, labels):
    """Yield the explicit hyperplanes after each round."""
    hyperplanes = np.zeros((CLASSES, waveforms.shape[1]))
    for waveform, label in zip(waveforms.astype(float), labels, strict=True):
        scores = np.sum(hyperplanes * waveform, axis=1)  # Equal hyperplanes tie exactly.
        rivals = [k for k in range(CLASSES) if k != label and scores[k] >= scores[label]]
        if rivals:
            hyperplanes[label] += waveform
            hyperplanes[rivals] -= waveform / len(rivals)
        yield hyperplanes.copy()


@pytest.mark.parametrize("average", [False, True])
@pytest.mark.parametrize("budget", [None, 60])
def test_linear_kernel_agrees_with_explicit_weights(training, unseen, budget, average):
    # Sixty waveforms span all 27 lags, so projecting onto them loses nothing.
    rounds = list(equation_8(*training))
    hyperplanes = np.mean(rounds, axis=0) if average else rounds[-1]
    blank = KernelPerceptron.blank(Kernel("linear"), 27, CLASSES, budget)
    scores = blank.partial_fit(*training, average=average).scores(unseen[0])
    np.testing.assert_allclose(scores, unseen[0] @ hyperplanes.T, atol=1e-5)


def test_kernels_agree_with_scikit_learn(training):
    first, second = training[0][:20].astype(float), training[0][20:50].astype(float)
    polynomial = polynomial_kernel(first, second, degree=5, gamma=1, coef0=1)
    np.testing.assert_allclose(Kernel()(first, second), polynomial)
    np.testing.assert_allclose(Kernel("rbf", gamma=3)(first, second), rbf_kernel(first, second, 3))


@pytest.mark.parametrize(("name", "separates"), [("linear", 0), ("polynomial", 1), ("rbf", 1)])
def test_only_a_kernel_separates_opposite_quadrants(name, separates):
    points = np.random.default_rng(0).uniform(-1, 1, (1500, 2))
    labels = (points.prod(axis=1) > 0).astype(int)
    perceptron = KernelPerceptron.blank(Kernel(name), 2, 2).partial_fit(
        points, labels, average=True
    )
    assert (error_rate(perceptron, points, labels) < 0.1) == separates


def test_learning_in_two_calls_is_learning_in_one(training, unseen):
    waveforms, labels = training
    blank = KernelPerceptron.blank(Kernel(), 27, CLASSES, budget=100)
    early = blank.partial_fit(waveforms[:333], labels[:333])
    scores_before = early.scores(unseen[0])
    in_two = early.partial_fit(waveforms[333:], labels[333:])
    in_one = blank.partial_fit(waveforms, labels)
    np.testing.assert_allclose(in_two.scores(unseen[0]), in_one.scores(unseen[0]), atol=1e-6)
    np.testing.assert_array_equal(early.scores(unseen[0]), scores_before)


def test_a_spent_budget_still_learns_a_new_world(training, unseen):
    old = KernelPerceptron.blank(Kernel(), 27, CLASSES, 80).partial_fit(*training, average=True)
    turned = (training[1] + 1) % CLASSES
    new = old.partial_fit(training[0], turned, average=True)
    assert len(old.supports) == len(new.supports) == 80
    before = error_rate(old, *unseen)
    assert before < 0.4
    assert error_rate(new, unseen[0], (unseen[1] + 1) % CLASSES) < before + 0.05


def test_the_spline_finds_a_peak_between_lags():
    delays = np.linspace(-9, 9, 50)
    waveforms = np.sinc(0.6 * (np.arange(-13, 14) - delays[:, None]))
    np.testing.assert_allclose(peak_lags(waveforms), delays, atol=0.07)


def test_histograms_are_distributions_that_classify(training, unseen):
    histograms = PeakHistograms.fit(*training, CLASSES)
    assert histograms.log_probabilities.shape == (41, CLASSES)
    np.testing.assert_allclose(np.exp(histograms.log_probabilities).sum(axis=0), 1, rtol=1e-5)
    assert error_rate(histograms, *unseen) < 0.45


def test_widrow_hoff_finds_a_linear_law():
    inputs = np.random.default_rng(0).standard_normal((4000, 3)) * 1e-3
    azimuths_deg = inputs @ [2e4, -1e4, 0] + 7
    predicted_deg = WidrowHoff.fit(inputs, azimuths_deg).predict_deg(inputs)
    np.testing.assert_allclose(predicted_deg, azimuths_deg, atol=0.01)
