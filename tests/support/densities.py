"""Reading a method's own answers, with no tracker after it."""

import numpy as np

from earpoint.angles import arc_deg


def density_of(method, audio):
    """The (hops, directions) density for audio at the method's own rate."""
    hop = method.framing.hop_samples
    whole = np.asarray(audio[: len(audio) // hop * hop], np.float32)
    return method.analyzer(method.framing.sample_rate_hz / 2).analyze(whole).density


def answers(method, audio):
    """Each frame's best direction in degrees, and the confidence in it."""
    density, grid_deg = density_of(method, audio), method.grid.azimuths_deg
    best_deg = grid_deg[density.argmax(axis=1)]
    return best_deg, density.sum(axis=1, where=arc_deg(best_deg[:, None], grid_deg) <= 10)
