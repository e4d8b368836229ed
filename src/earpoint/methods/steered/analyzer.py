"""The method's chain, from audio to density."""

import numpy as np

from earpoint.arrays import Floats
from earpoint.methods.steered.decoding import Decoding
from earpoint.methods.steered.features import Observer
from earpoint.methods.steered.layers import Weights
from earpoint.methods.steered.layout import pool_bins
from earpoint.methods.steered.spectra import Spectra
from earpoint.methods.steered.steering import Steering
from earpoint.methods.steered.weighting import Weighting

_FORGETTING_TURN_DEG = 6.0


class SteeredAnalyzer:
    """Spectra, features, trust, matches, density."""

    def __init__(self, weights: Weights, steering: Steering) -> None:
        self._spectra = Spectra()
        self._observer = Observer(steering.ego_covariance)
        self._weighting = Weighting(weights, generic=steering.table.kind == "generic")
        self._steering = steering
        self._decoding = Decoding(weights, steering.table.grid, steering.direction_traits)

    def analyze(self, audio: Floats) -> Floats:
        return self._analyze(audio, None)

    def analyze_turning(self, audio: Floats, turns_deg: Floats) -> Floats:
        # Which way the evidence should shift depends on front or back, so it fades instead.
        return self._analyze(audio, np.exp(-np.abs(turns_deg) / _FORGETTING_TURN_DEG))

    def _analyze(self, audio: Floats, retained: Floats | None) -> Floats:
        observation = self._observer.observe(pool_bins(self._spectra.covariances(audio)))
        trust, scene = self._weighting(observation.features)
        return self._decoding(*self._steering.match(observation, trust), scene, retained)
