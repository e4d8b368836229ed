"""Koshkina & Bouse's open questions, in their own protocol: other features and classifiers."""

from collections.abc import Callable, Iterator

import numpy as np

import earpoint
from benchmarks.harness import DATA, Figure
from earpoint.methods.auditory.classifiers import Condition, NaiveBayes, NearestNeighbours
from earpoint.methods.auditory.features import Feature
from earpoint.methods.auditory.options import FEATURE_NAMES
from earpoint.papers.koshkina_bouse import (
    AZIMUTHS_DEG,
    TRAINING_PATTERNS,
    Outcome,
    hear_noise,
    labelled,
)
from earpoint.util.arrays import Floats

HEADS = {"KEMAR": "train/heads/mit-kemar.sofa", "ARI": "test/heads/ari-nh172.sofa"}
OLIVES = {"LSO": [0], "MSO": [1], "LSO + MSO": [0, 1]}
TEST_PATTERNS = 20


def classifiers(training: Floats, feature: str) -> dict[str, Callable[[Floats], Floats]]:
    values, labels = labelled(training)
    unsmoothed = Condition(values, 1.0, labels, smoothing_deg=0.1)
    return {
        "k-NN": NearestNeighbours(values, labels, len(AZIMUTHS_DEG)).scores,
        "Bayes": NaiveBayes.fit([unsmoothed], Feature(feature).part_of_row, AZIMUTHS_DEG).scores,
    }


def run() -> Iterator[Figure]:
    for head_name, path in HEADS.items():
        head, rng = earpoint.read_sofa(DATA / path), np.random.default_rng(0)
        training = hear_noise(head, FEATURE_NAMES, TRAINING_PATTERNS, rng)
        test = hear_noise(head, FEATURE_NAMES, TEST_PATTERNS, rng)
        louder = hear_noise(head, ["decimation"], TEST_PATTERNS, rng, level_db_spl=70)
        for olive_name, olives in OLIVES.items():
            for feature in FEATURE_NAMES:
                trained = classifiers(training[feature][..., olives, :], feature)
                for condition, heard in (("", test), (", 10 dB louder", louder)):
                    for name, scores in trained.items() if feature in heard else ():
                        outcome = Outcome.of(scores, heard[feature][..., olives, :])
                        label = f"{head_name}, {olive_name}, {feature}, {name}{condition}"
                        yield Figure(label, outcome.success_pct.mean(), "% right")
