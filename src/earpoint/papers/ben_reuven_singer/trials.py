"""Training and testing one classifier on one kind of waveform."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from earpoint.methods.gcc.classifying import Classifier, labelled_waveforms
from earpoint.methods.gcc.fisher import FisherDiscriminant
from earpoint.methods.gcc.peak import PeakHistograms
from earpoint.methods.gcc.perceptron import Kernel, KernelPerceptron
from earpoint.methods.gcc.waveforms import Correlator
from earpoint.methods.gcc.widrow_hoff import WidrowHoff
from earpoint.papers.ben_reuven_singer.corpus import AZIMUTHS_DEG, Corpus
from earpoint.util.arrays import Floats, Integers

CLASSES = len(AZIMUTHS_DEG)


class Errors(NamedTuple):
    """The paper's Err and l1, with standard errors that take the decisions as independent."""

    error_pct: float
    error_se_pct: float
    l1_deg: float
    l1_se_deg: float

    @classmethod
    def of(cls, labels: Integers, predictions: Integers) -> Self:
        errors_deg = np.abs(AZIMUTHS_DEG[predictions] - AZIMUTHS_DEG[labels])
        wrong_pct, root = 100.0 * (errors_deg > 0), np.sqrt(len(labels))
        return cls(
            float(wrong_pct.mean()),
            float(wrong_pct.std() / root),
            float(errors_deg.mean()),
            float(errors_deg.std() / root),
        )


@dataclass(frozen=True, eq=False)
class Trial:
    """A corpus as waveforms.

    The test half runs by class and in time. The training half is shuffled in rounds of one from
    each class, so that its first rows, however few, are a fair training set.
    """

    training: Floats
    training_labels: Integers
    test: Floats
    test_labels: Integers

    @classmethod
    def of(cls, corpus: Corpus, correlator: Correlator, rng: np.random.Generator) -> Self:
        """Smoothed waveforms come from every window to train, and from separate ones to test."""
        waveforms, labels = labelled_waveforms(correlator, corpus.training)
        by_class = rng.permuted(np.arange(len(labels)).reshape(CLASSES, -1), axis=1)
        order = rng.permuted(by_class.T, axis=1).ravel()
        test = labelled_waveforms(correlator, corpus.test, every=correlator.smoothing)
        return cls(waveforms[order], labels[order], *test)

    def peak(self) -> PeakHistograms:
        return PeakHistograms.fit(self.training, self.training_labels, CLASSES)

    def fisher(self, count: int | None = None) -> FisherDiscriminant:
        """Fit on the first `count` training waveforms, or on all."""
        return FisherDiscriminant.fit(self.training[:count], self.training_labels[:count], CLASSES)

    def perceptron(
        self, kernel: Kernel, *, count: int | None = None, budget: int | None = None
    ) -> KernelPerceptron:
        """Make one pass: the paper's way, or, given a budget, averaged as the method is."""
        blank = KernelPerceptron.blank(kernel, self.training.shape[1], CLASSES, budget)
        waveforms, labels = self.training[:count], self.training_labels[:count]
        return blank.partial_fit(waveforms, labels, average=budget is not None)

    def errors(self, classifier: Classifier, segments: int = 1) -> Errors:
        """Test on the summed scores of runs of `segments` that do not overlap."""
        scores = classifier.scores(self.test).reshape(CLASSES, -1, CLASSES)
        runs = scores.shape[1] // segments
        sums = scores[:, : runs * segments].reshape(CLASSES * runs, segments, CLASSES).sum(axis=1)
        return Errors.of(np.repeat(np.arange(CLASSES), runs), sums.argmax(axis=1))

    def regression_errors(self) -> Errors:
        """Test Widrow-Hoff, whose answers are rounded to the nearest class."""
        regression = WidrowHoff.fit(self.training, AZIMUTHS_DEG[self.training_labels])
        distances_deg = np.abs(regression.predict_deg(self.test)[:, None] - AZIMUTHS_DEG)
        return Errors.of(self.test_labels, distances_deg.argmin(axis=1))
