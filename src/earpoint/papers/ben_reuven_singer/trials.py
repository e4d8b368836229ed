"""Training and testing one classifier on one kind of waveform."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from earpoint.arrays import Floats, Integers
from earpoint.methods.gcc.decisions import Classifier
from earpoint.methods.gcc.fisher import FisherDiscriminant
from earpoint.methods.gcc.peak import PeakHistograms
from earpoint.methods.gcc.perceptron import Kernel, KernelPerceptron
from earpoint.methods.gcc.training import labelled_waveforms, shuffled
from earpoint.methods.gcc.waveforms import Correlator
from earpoint.methods.gcc.widrow_hoff import WidrowHoff
from earpoint.papers.ben_reuven_singer.corpus import AZIMUTHS_DEG, Corpus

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
    """A corpus as waveforms: the training half shuffled, the test half by class and in time."""

    training: Floats
    training_labels: Integers
    test: Floats
    test_labels: Integers

    @classmethod
    def of(cls, corpus: Corpus, correlator: Correlator, rng: np.random.Generator) -> Self:
        """Smoothed waveforms come from every window to train, and from separate ones to test."""
        return cls(
            *shuffled(*labelled_waveforms(correlator, corpus.training), rng),
            *labelled_waveforms(correlator, corpus.test, every=correlator.smoothing),
        )

    def peak(self) -> PeakHistograms:
        return PeakHistograms.fit(self.training, self.training_labels, CLASSES)

    def fisher(self, per_class: int | None = None) -> FisherDiscriminant:
        """Fit on the first `per_class` training waveforms of each class, or on all."""
        return FisherDiscriminant.fit(*self._subset(per_class), CLASSES)

    def perceptron(
        self, kernel: Kernel, *, per_class: int | None = None, budget: int | None = None
    ) -> KernelPerceptron:
        """Make one pass: the paper's way, or, given a budget, averaged as the method is."""
        blank = KernelPerceptron.blank(kernel, self.training.shape[1], CLASSES, budget)
        return blank.partial_fit(*self._subset(per_class), average=budget is not None)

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

    def _subset(self, per_class: int | None) -> tuple[Floats, Integers]:
        members = [np.flatnonzero(self.training_labels == n)[:per_class] for n in range(CLASSES)]
        chosen = np.sort(np.concatenate(members))
        return self.training[chosen], self.training_labels[chosen]
