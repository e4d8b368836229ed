"""The paper's two localizers, and both olives together, as methods like any other."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import ClassVar, Self

import numpy as np

from earpoint.auditory import SAMPLE_RATE_HZ, erb_centres_hz
from earpoint.errors import EarpointError
from earpoint.methods.auditory.classifiers import BINS, Condition, NaiveBayes, NearestNeighbours
from earpoint.methods.auditory.features import PATTERN_SAMPLES, Feature
from earpoint.methods.auditory.options import AuditoryOptions
from earpoint.methods.auditory.patterns import (
    HOP_SAMPLES,
    WINDOW_HOPS,
    PatternExtractor,
    bands_below,
)
from earpoint.methods.contract import Analyzer, Framing, Grid, Material, Method, State
from earpoint.methods.registry import method_options
from earpoint.methods.supervised.conditions import roughen
from earpoint.methods.supervised.examples import Example, Examples, make_examples
from earpoint.methods.supervised.probabilities import THRESHOLDS, Probabilities
from earpoint.util.arrays import Floats, Integers

_TRAINING_S, _HELD_OUT_S = 1.6, 2.0
_MOST_HOPS_OF_A_TAKE = 80
_ROUGH_PIECES, _ROUGH_PIECE_S = 6, 0.3
_QUIET_SMOOTHING_DEG, _ROUGH_SMOOTHING_DEG = 3.0, 6.0

Classifier = NearestNeighbours | NaiveBayes


@dataclass(frozen=True)
class _Scorer:
    extractor: PatternExtractor
    classifier: Classifier

    def score(self, audio: Floats) -> Floats:
        return self.classifier.scores(*self.extractor.push(audio))


class _Auditory(Method):
    """The auditory model, a classifier of its features, and the step to probabilities.

    The grid is always mirrored: 27 bands of lateralization hold too little of the pinna's detail
    to tell front from back.
    """

    uses_speech = True
    thresholds = THRESHOLDS
    olives: ClassVar[tuple[str, ...]]
    framing = Framing(SAMPLE_RATE_HZ, HOP_SAMPLES, PATTERN_SAMPLES / SAMPLE_RATE_HZ / 2, 80)

    classifier: Classifier
    probabilities: Probabilities

    def __init__(self, options: AuditoryOptions, grid: Grid, bands: int, noise_seed: int) -> None:
        self.options, self.grid, self.bands, self.noise_seed = options, grid, bands, noise_seed

    @classmethod
    def fit(cls, material: Material, options: AuditoryOptions) -> Self:
        rng = np.random.default_rng(material.seed)
        examples = make_examples(
            material, SAMPLE_RATE_HZ, training_s=_TRAINING_S, held_out_s=_HELD_OUT_S
        )
        method = cls(options, examples.grid, bands_below(_bandwidth_hz(material)), material.seed)
        method.classifier = method._train(examples, rng)
        method.probabilities = Probabilities.fit(
            method._scorer, cls.framing, WINDOW_HOPS, examples, rng
        )
        return method

    def analyzer(self, bandwidth_hz: float) -> Analyzer:
        return self.probabilities.analyzer(self._scorer(bandwidth_hz), bandwidth_hz)

    def state(self) -> State:
        knn = isinstance(self.classifier, NearestNeighbours)
        stored = ("patterns", "labels") if knn else ("edges", "log_likelihoods")
        arrays = {name: getattr(self.classifier, name) for name in stored}
        return State(
            {"options": asdict(self.options), "bands": self.bands, "noise_seed": self.noise_seed},
            {**arrays, "azimuths_deg": self.grid.azimuths_deg, **self.probabilities.arrays()},
        )

    @classmethod
    def from_state(cls, state: State) -> Self:
        settings, arrays = state.settings, state.arrays
        options = method_options(cls.name, **settings["options"])
        grid, bands = Grid(arrays["azimuths_deg"], mirrored=True), settings["bands"]
        if bands not in range(1, len(erb_centres_hz()) + 1):
            raise ValueError("the number of bands is not one that the model has")
        method = cls(options, grid, bands, settings["noise_seed"])
        classes, part_of_row = len(grid.azimuths_deg), Feature(options.feature).part_of_row
        if options.classifier == "knn":
            labels = arrays["labels"].astype(int)
            if labels.ndim != 1 or not 0 <= labels.min() <= labels.max() < classes:
                raise ValueError("the training patterns' labels do not fit the directions")
            shape = (len(labels), len(part_of_row), len(cls.olives), bands)
            patterns = arrays["patterns"].reshape(shape)
            method.classifier = NearestNeighbours(patterns, labels, classes, options.neighbours)
        else:
            shape = (part_of_row[-1] + 1, len(cls.olives), bands, BINS - 1)
            edges = arrays["edges"].reshape(shape)
            table = arrays["log_likelihoods"].reshape(edges[..., 0].size * BINS, 2, classes)
            method.classifier = NaiveBayes(part_of_row, edges, table)
        method.probabilities = Probabilities.from_arrays(arrays, cls.framing, grid, WINDOW_HOPS)
        method._extractor(SAMPLE_RATE_HZ / 2)  # Refuses an unsound seed now, not in mid-stream.
        return method

    def describe(self) -> dict[str, str]:
        options, centres_hz = self.options, erb_centres_hz()[: self.bands]
        classifier = "naive Bayes, for quiet and for rooms and noise"
        if isinstance(self.classifier, NearestNeighbours):
            classifier = f"{options.neighbours} nearest of {len(self.classifier.labels)} patterns"
        return {
            "olives": " and ".join(self.olives).upper(),
            "bands": f"{self.bands}, from {centres_hz[0]:.0f} to {centres_hz[-1]:.0f} Hz",
            "level": f"normalized to {options.level_db_spl:g} dB SPL",
            "outer ear": "on" if options.outer_ear else "off",
            "internal noise": "on" if options.internal_noise else "off",
            "feature": options.feature,
            "classifier": classifier,
        }

    def _extractor(self, bandwidth_hz: float) -> PatternExtractor:
        heard_bands = bands_below(bandwidth_hz)
        return PatternExtractor(self.options, self.olives, self.bands, heard_bands, self.noise_seed)

    def _scorer(self, bandwidth_hz: float) -> _Scorer:
        return _Scorer(self._extractor(bandwidth_hz), self.classifier)

    def _train(self, examples: Examples, rng: np.random.Generator) -> Classifier:
        azimuths_deg = self.grid.azimuths_deg
        values, weights, labels = self._hear(examples.training)
        if self.options.classifier == "knn":
            if self.options.neighbours >= len(labels):
                raise EarpointError(
                    f"`neighbours` must be fewer than the {len(labels)} training patterns; "
                    f"got {self.options.neighbours}"
                )
            return NearestNeighbours(values, labels, len(azimuths_deg), self.options.neighbours)
        rough = roughen(
            examples.training, examples.head, rng, pieces=_ROUGH_PIECES, piece_s=_ROUGH_PIECE_S
        )
        conditions = [
            Condition(values, weights, labels, _QUIET_SMOOTHING_DEG),
            Condition(*self._hear(rough), _ROUGH_SMOOTHING_DEG),
        ]
        return NaiveBayes.fit(conditions, Feature(self.options.feature).part_of_row, azimuths_deg)

    def _hear(self, examples: Sequence[Example]) -> tuple[Floats, Floats, Integers]:
        """Return the values, weights and label of every whole pattern in the examples."""
        values, weights, labels = [], [], []
        for direction, audio in examples:
            hops = min(len(audio) // HOP_SAMPLES, _MOST_HOPS_OF_A_TAKE)
            patterns = self._extractor(SAMPLE_RATE_HZ / 2).push(audio[: hops * HOP_SAMPLES])
            values.append(patterns.values[WINDOW_HOPS - 1 :])
            weights.append(patterns.weights[WINDOW_HOPS - 1 :])
            labels += [direction] * len(values[-1])
        return np.concatenate(values), np.concatenate(weights), np.array(labels)


class Lso(_Auditory):
    """The lateral superior olive, which mostly follows level differences."""

    name = "lso"
    olives = ("lso",)


class Mso(_Auditory):
    """The medial superior olive, which mostly follows time differences."""

    name = "mso"
    olives = ("mso",)


class Olives(_Auditory):
    """Both olives, with a classifier that has also heard rooms and noise."""

    name = "olives"
    olives = ("lso", "mso")


def _bandwidth_hz(material: Material) -> float:
    """Return the highest frequency that all of the material can hold."""
    rates_hz = [take.sound.sample_rate_hz for take in material.takes]
    if material.responses is not None:
        rates_hz = [sound.sample_rate_hz for sound in material.speech]
        rates_hz.append(material.responses.sample_rate_hz)
    return min(rates_hz) / 2
