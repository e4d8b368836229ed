"""The paper's three classifiers as methods that can be calibrated, saved and streamed."""

import math
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any, ClassVar, Generic, Self, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from earpoint.methods.contract import Analyzer, Framing, Grid, Material, Method, State
from earpoint.methods.gcc.classifying import (
    Classifier,
    SlidingScorer,
    labelled_waveforms,
    shuffled,
    training_audio,
)
from earpoint.methods.gcc.fisher import FisherDiscriminant
from earpoint.methods.gcc.options import GccOptions, PeakOptions, PerceptronOptions
from earpoint.methods.gcc.peak import PeakHistograms
from earpoint.methods.gcc.perceptron import Kernel, KernelName, KernelPerceptron
from earpoint.methods.gcc.waveforms import (
    SAMPLE_RATE_HZ,
    SEGMENTS_PER_BLOCK,
    Correlator,
    max_lag_for,
)
from earpoint.methods.registry import method_options
from earpoint.methods.supervised.examples import Examples, make_examples, more_examples
from earpoint.methods.supervised.probabilities import THRESHOLDS, Probabilities
from earpoint.util.arrays import Floats, Integers

_HOP_S = 0.024
_TRAINING_S, _HELD_OUT_S = 4.0, 2.0
_SCENES = 480

Arrays = Mapping[str, NDArray[Any]]
C = TypeVar("C", bound=Classifier)


class _Gcc(Method, Generic[C]):
    """A correlator, a classifier of its waveforms, and the step from scores to probabilities."""

    uses_speech = True
    thresholds = THRESHOLDS
    _stored: ClassVar[tuple[str, ...]]
    """The classifier's arrays."""

    probabilities: Probabilities

    def __init__(self, options: Any, grid: Grid, correlator: Correlator, classifier: C) -> None:
        self.options, self.grid = options, grid
        self.correlator, self.classifier = correlator, classifier
        step = correlator.step_samples
        self._segments_per_hop = max(round(_HOP_S * SAMPLE_RATE_HZ / step), 1)
        hop_samples = self._segments_per_hop * step
        self._window_hops = math.ceil(options.window_samples / hop_samples)
        lag_s = options.window_samples / SAMPLE_RATE_HZ / 2
        hops_per_call = SEGMENTS_PER_BLOCK // self._segments_per_hop
        self.framing = Framing(SAMPLE_RATE_HZ, hop_samples, lag_s, hops_per_call)

    @classmethod
    def fit(cls, material: Material, options: GccOptions) -> Self:
        rng = np.random.default_rng(material.seed)
        examples = make_examples(
            material,
            SAMPLE_RATE_HZ,
            training_s=_TRAINING_S,
            held_out_s=_HELD_OUT_S,
            step_deg=options.step_deg,
            full_circle=options.full_circle,
        )
        options = replace(options, max_lag=options.max_lag or max_lag_for(examples.head))
        correlator = _correlator(options, None)
        heard = training_audio(correlator, examples, material, rng)
        if correlator.weighting == "equalized":
            correlator = correlator.equalized_by(audio for _, audio in heard)
        waveforms, labels = shuffled(*labelled_waveforms(correlator, heard), rng)
        classifier = cls._train(waveforms, labels, len(examples.grid.azimuths_deg), options)
        return cls(options, examples.grid, correlator, classifier)._fit_probabilities(examples, rng)

    def analyzer(self, bandwidth_hz: float) -> Analyzer:
        return self.probabilities.analyzer(self._scorer(bandwidth_hz), bandwidth_hz)

    def state(self) -> State:
        arrays = {name: getattr(self.classifier, name) for name in self._stored}
        arrays |= {"azimuths_deg": self.grid.azimuths_deg, **self.probabilities.arrays()}
        if self.correlator.mean_power is not None:
            arrays["mean_power"] = self.correlator.mean_power
        return State(asdict(self.options), arrays)

    @classmethod
    def from_state(cls, state: State) -> Self:
        options, arrays = method_options(cls.name, **state.settings), state.arrays
        grid = Grid(arrays["azimuths_deg"], mirrored=not options.full_circle)
        correlator = _correlator(options, arrays.get("mean_power"))
        method = cls(options, grid, correlator, cls._restore(arrays, options))
        method.probabilities = Probabilities.from_arrays(
            arrays, method.framing, grid, method._window_hops
        )
        silence = np.zeros((method.framing.hop_samples, 2), np.float32)
        if method._scorer(SAMPLE_RATE_HZ / 2).score(silence).shape[1:] != grid.azimuths_deg.shape:
            raise ValueError("the classifier does not fit the directions")
        return method

    def describe(self) -> dict[str, str]:
        options, correlator = self.options, self.correlator
        joined = "averaged spectra" if correlator.smoothing > 1 else "summed scores"
        return {
            "waveform": f"{correlator.weighting}, ±{correlator.max_lag} lags",
            "segments": f"{options.segment_ms:g} ms, overlapping by {options.overlap_ms:g} ms",
            "decision": f"{joined} of {options.segments} segments",
        }

    @classmethod
    @abstractmethod
    def _train(cls, waveforms: Floats, labels: Integers, classes: int, options: Any) -> C: ...

    @classmethod
    @abstractmethod
    def _restore(cls, arrays: Arrays, options: Any) -> C: ...

    def _scorer(self, bandwidth_hz: float) -> SlidingScorer:
        timing = self.options.segments, self._segments_per_hop
        return SlidingScorer(self.correlator, self.classifier, *timing, bandwidth_hz)

    def _fit_probabilities(self, examples: Examples, rng: np.random.Generator) -> Self:
        self.probabilities = Probabilities.fit(
            self._scorer, self.framing, self._window_hops, examples, rng, _SCENES
        )
        return self


class Peak(_Gcc[PeakHistograms]):
    """Where the waveform peaks, against a histogram for each direction."""

    name = "peak"
    _stored = ("log_probabilities",)

    @classmethod
    def _train(
        cls, waveforms: Floats, labels: Integers, classes: int, options: PeakOptions
    ) -> PeakHistograms:
        return PeakHistograms.fit(waveforms, labels, classes, options.bins)

    @classmethod
    def _restore(cls, arrays: Arrays, options: PeakOptions) -> PeakHistograms:
        return PeakHistograms(arrays["log_probabilities"].reshape(options.bins, -1))


class Fisher(_Gcc[FisherDiscriminant]):
    """The whole waveform, against a normal distribution for each direction."""

    name = "fisher"
    _stored = ("means", "whiteners")

    @classmethod
    def _train(
        cls, waveforms: Floats, labels: Integers, classes: int, options: GccOptions
    ) -> FisherDiscriminant:
        return FisherDiscriminant.fit(waveforms, labels, classes)

    @classmethod
    def _restore(cls, arrays: Arrays, options: GccOptions) -> FisherDiscriminant:
        classes, lags = arrays["means"].shape
        return FisherDiscriminant(arrays["means"], arrays["whiteners"].reshape(classes, lags, lags))


class Perceptron(_Gcc[KernelPerceptron]):
    """The whole waveform, through a kernel perceptron that can go on learning."""

    name = "perceptron"
    _stored = ("supports", "weights")

    def partial_fit(self, material: Material) -> Self:
        rng = np.random.default_rng(material.seed)
        examples = more_examples(
            material,
            self.grid,
            self.probabilities.head,
            training_s=_TRAINING_S,
            held_out_s=_HELD_OUT_S,
        )
        heard = training_audio(self.correlator, examples, material, rng)
        waveforms, labels = shuffled(*labelled_waveforms(self.correlator, heard), rng)
        classifier = self.classifier.partial_fit(waveforms, labels, average=True)
        updated = type(self)(self.options, self.grid, self.correlator, classifier)
        return updated._fit_probabilities(examples, rng)

    def describe(self) -> dict[str, str]:
        stored = f"{len(self.classifier.supports)}, of {self.classifier.budget or 'any number'}"
        return {**super().describe(), "kernel": self.options.kernel, "stored waveforms": stored}

    @classmethod
    def _train(
        cls, waveforms: Floats, labels: Integers, classes: int, options: PerceptronOptions
    ) -> KernelPerceptron:
        budget = options.budget or None
        blank = KernelPerceptron.blank(_kernel(options), waveforms.shape[1], classes, budget)
        return blank.partial_fit(waveforms, labels, average=True)

    @classmethod
    def _restore(cls, arrays: Arrays, options: PerceptronOptions) -> KernelPerceptron:
        budget = options.budget or None
        return KernelPerceptron(_kernel(options), arrays["supports"], arrays["weights"], budget)


def _kernel(options: PerceptronOptions) -> Kernel:
    return Kernel(cast(KernelName, options.kernel), options.degree, gamma=options.gamma)


def _correlator(options: Any, mean_power: Floats | None) -> Correlator:
    return Correlator(
        options.max_lag,
        "scot" if options.decision == "scot" else options.weighting,
        1 if options.decision == "sum" else options.segments,
        options.segment_samples,
        options.step_samples,
        options.fft_size,
        mean_power,
        level_free=True,
    )
