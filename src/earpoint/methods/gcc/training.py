"""From labelled audio to the waveforms that a classifier learns from."""

from collections.abc import Sequence

import numpy as np

from earpoint.methods.contract import Material
from earpoint.methods.gcc.waveforms import SAMPLE_RATE_HZ, Correlator
from earpoint.methods.supervised.conditions import roughen
from earpoint.methods.supervised.examples import Example, Examples
from earpoint.util.arrays import Floats, Integers

_CONDITIONS = 32
_WAVEFORMS_PER_CONDITION = 20


def training_audio(
    correlator: Correlator, examples: Examples, material: Material, rng: np.random.Generator
) -> list[Example]:
    """Return the examples in simulated conditions, and takes also as they were recorded.

    A classifier that has met only one condition learns details that no other room repeats.
    """
    steps = correlator.smoothing + _WAVEFORMS_PER_CONDITION
    piece_s = (steps * correlator.step_samples + correlator.segment_samples) / SAMPLE_RATE_HZ
    rough = roughen(examples.training, examples.head, rng, pieces=_CONDITIONS, piece_s=piece_s)
    return [*rough, *examples.training] if material.takes else rough


def labelled_waveforms(
    correlator: Correlator, examples: Sequence[Example], every: int = 1
) -> tuple[Floats, Integers]:
    """Return the examples' waveforms, (waveforms, lags), and the direction of each."""
    waveforms = [correlator.waveforms(audio, every) for _, audio in examples]
    labels = np.repeat([direction for direction, _ in examples], [len(rows) for rows in waveforms])
    return np.concatenate(waveforms), labels


def shuffled(
    waveforms: Floats, labels: Integers, rng: np.random.Generator
) -> tuple[Floats, Integers]:
    """Put examples in random order, because an online learner favours the last class it saw."""
    order = rng.permutation(len(labels))
    return waveforms[order], labels[order]
