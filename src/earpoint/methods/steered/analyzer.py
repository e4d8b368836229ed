"""The method's chain, from audio to density."""

import numpy as np

from earpoint.methods.contract import Analyzer, Frames
from earpoint.methods.steered.decoding import Decoding
from earpoint.methods.steered.features import Observer
from earpoint.methods.steered.layers import Weights
from earpoint.methods.steered.layout import pool_bins
from earpoint.methods.steered.prominence import Prominence, lone_tone
from earpoint.methods.steered.spectra import Spectra
from earpoint.methods.steered.steering import Steering
from earpoint.methods.steered.weighting import Weighting
from earpoint.util.arrays import Floats

_FORGETTING_TURN_DEG = 6.0


class SteeredAnalyzer(Analyzer):
    """Spectra, features, trust, matches, density, prominence."""

    def __init__(self, weights: Weights, steering: Steering) -> None:
        self._spectra = Spectra()
        self._observer = Observer(steering.ego_covariance)
        self._weighting = Weighting(weights, generic=steering.table.kind == "generic")
        self._steering = steering
        self._decoding = Decoding(weights, steering.table.grid, steering.direction_traits)
        self._prominence = Prominence(weights)

    def analyze(self, audio: Floats, turns_deg: Floats | None = None) -> Frames:
        # Which way a turn should shift the evidence depends on front or back, so it fades instead.
        retained = None if turns_deg is None else np.exp(-np.abs(turns_deg) / _FORGETTING_TURN_DEG)
        observation = self._observer.observe(pool_bins(self._spectra.covariances(audio)))
        trust, scene = self._weighting(observation.features)
        density, at_best = self._decoding(
            *self._steering.match(observation, trust), scene, retained
        )
        prominence = self._prominence(at_best) * ~lone_tone(observation)
        return Frames(density, {"prominence": prominence[:, None].repeat(density.shape[1], axis=1)})
