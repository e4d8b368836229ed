"""The default method, as the contract sees it."""

from functools import cache, cached_property
from typing import Any, Self

import numpy as np

from earpoint.audio.wiring.correlation import Expectation
from earpoint.heads.interaural import cues_of
from earpoint.methods.contract import Material, Method, State, Thresholds
from earpoint.methods.steered.analyzer import SteeredAnalyzer
from earpoint.methods.steered.layers import WEIGHTS_PATH, shipped_weights
from earpoint.methods.steered.layout import CIRCLE, FRAMING, FREQUENCIES_HZ, FRONT, pool_bins
from earpoint.methods.steered.recorded import cues_of_takes, mean_covariance
from earpoint.methods.steered.steering import Steering
from earpoint.methods.steered.table import Table
from earpoint.util.arrays import Floats

BUILTIN_HEAD_PATH = WEIGHTS_PATH.with_name("builtin-head.npz")

_KINDS = {
    "generic": "an average human head",
    "measured": "from impulse responses",
    "recorded": "from recordings",
}


class Steered(Method):
    """A table of the head, and optionally the (4, bins) covariance of the device's own noise.

    The networks are the same for every head, so they ship with the package and not in the model.
    """

    name = "steered"
    uses_ego_noise = True
    framing = FRAMING
    # Only peaks that stand out from the background start, so they can start sooner.
    thresholds = Thresholds(
        start={"confidence": 0.7, "prominence": 0.85}, keep={"confidence": 0.45}
    )

    def __init__(self, table: Table, ego_covariance: Floats | None = None) -> None:
        self.grid = table.grid
        self.table = table
        self._ego_covariance = ego_covariance
        self._steering = Steering(table, _pooled(ego_covariance))

    @classmethod
    def fit(cls, material: Material, options: Any = None) -> Self:
        ego_covariance = _measure_ego_noise(material)
        if material.responses is not None:
            table = Table.from_cues(cues_of(material.responses, FREQUENCIES_HZ), "measured")
        else:
            cues = cues_of_takes(material.takes, shipped_weights(), _pooled(ego_covariance))
            table = Table.from_cues(cues, "recorded")
        return cls(table, ego_covariance)

    @cached_property
    def expectation(self) -> Expectation | None:
        table = self.table
        if table.kind == "generic":
            return None
        cues = table.phase_rad, table.level_difference_db
        return Expectation(*cues, FREQUENCIES_HZ, table.grid.azimuths_deg)

    def analyzer(self, bandwidth_hz: float) -> SteeredAnalyzer:
        # The network finds empty bands itself, in low-passed files too.
        return SteeredAnalyzer(shipped_weights(), self._steering)

    def state(self) -> State:
        table = self.table
        arrays = {"phase_rad": table.phase_rad, "level_difference_db": table.level_difference_db}
        if self._ego_covariance is not None:
            arrays["ego_covariance"] = self._ego_covariance
        settings = {"kind": table.kind, "spacing_deg": table.spacing_deg}
        return State({**settings, "mirrored": self.grid.mirrored}, arrays)

    @classmethod
    def from_state(cls, state: State) -> Self:
        settings, arrays = state.settings, state.arrays
        table = Table(
            FRONT if settings["mirrored"] else CIRCLE,
            arrays["phase_rad"],
            arrays["level_difference_db"],
            settings["kind"],
            settings["spacing_deg"],
        )
        ego_covariance = arrays.get("ego_covariance")
        if ego_covariance is not None and not _is_covariance(ego_covariance):
            raise ValueError("the device's noise is no covariance")
        return cls(table, ego_covariance)

    def describe(self) -> dict[str, str]:
        head = _KINDS[self.table.kind]
        if self.table.kind != "generic":
            head += f", about every {self.table.spacing_deg:.3g}°"
        return {
            "head": head,
            "device's own noise": "not given" if self._ego_covariance is None else "learned",
        }


@cache
def builtin_method() -> Steered:
    """Return the method for an average human head."""
    with np.load(BUILTIN_HEAD_PATH) as head:
        return Steered(Table(FRONT, head["phase_rad"], head["level_difference_db"], "generic", 5.0))


def _pooled(covariance: Floats | None) -> Floats | None:
    return None if covariance is None else pool_bins(covariance)


def _is_covariance(values: Floats) -> bool:
    if values.shape != (4, len(FREQUENCIES_HZ)) or not (np.abs(values) < 1e6).all():
        return False
    left, right, real, imaginary = pool_bins(values)
    possible = (left >= 0) & (right >= 0) & (real**2 + imaginary**2 <= 1.001 * left * right + 1e-12)
    return bool(possible.all() and left.sum() + right.sum() > 1e-9)


def _measure_ego_noise(material: Material) -> Floats | None:
    noise = material.ego_noise
    if noise is None:
        return None
    covariance = mean_covariance(noise)
    normalized: Floats = covariance / pool_bins(covariance[:2]).mean()
    normalized[:, :2] = 0  # a DC offset
    return normalized.astype(np.float32)
