import numpy as np
from sklearn.neighbors import KNeighborsClassifier

from earpoint.methods.auditory.classifiers import Condition, NaiveBayes, NearestNeighbours

LABELS = np.repeat(np.arange(5), 40)


def patterns(seed, spread=1.5):
    noise = np.random.default_rng(seed).standard_normal((len(LABELS), 6, 1, 8))
    return LABELS[:, None, None, None] + spread * noise


def test_shares_of_neighbours_agree_with_scikit_learn():
    training, test = patterns(0), patterns(1)
    reference = KNeighborsClassifier(20).fit(training.reshape(200, -1), LABELS)
    shares = NearestNeighbours(training, LABELS, 5).shares(test)
    np.testing.assert_allclose(shares, reference.predict_proba(test.reshape(200, -1)))


def test_a_tie_goes_to_the_nearest_neighbour_but_a_majority_does_not():
    stored, labels = np.array([[0.0], [1], [2], [3], [4]]), np.array([1, 0, 0, 1, 0])
    assert NearestNeighbours(stored, labels, 2, 4).scores(np.zeros((1, 1))).argmax() == 1
    assert NearestNeighbours(stored, labels, 2, 5).scores(np.zeros((1, 1))).argmax() == 0


def test_a_weight_of_zero_leaves_a_band_out():
    training, test = patterns(0), patterns(1)
    without = NearestNeighbours(training[..., :5], LABELS, 5).shares(test[..., :5])
    weighted = NearestNeighbours(training, LABELS, 5).shares(test, np.arange(8) < 5)
    np.testing.assert_array_equal(weighted, without)


def test_bayes_survives_spoiled_bands_that_mislead_the_neighbours():
    training, test = patterns(0, 0.4), patterns(1, 0.4)
    test[..., :2] = 8
    bayes = NaiveBayes.fit([Condition(training, 1.0, LABELS, 0.1)], np.zeros(6, int), np.arange(5))
    assert np.mean(bayes.scores(test).argmax(axis=1) == LABELS) > 0.95
    neighbours = NearestNeighbours(training, LABELS, 5)
    assert np.mean(neighbours.scores(test).argmax(axis=1) == LABELS) < 0.5
