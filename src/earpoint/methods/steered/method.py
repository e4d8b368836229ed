"""The default method, as the contract sees it."""

from dataclasses import asdict
from functools import cache, cached_property, lru_cache, partial
from typing import Any, Self

import numpy as np

from earpoint.audio.wiring.correlation import Expectation
from earpoint.heads.interaural import cues_of
from earpoint.heads.microphones import FRONT_DEG, Microphones
from earpoint.methods.contract import Material, Method, State, Thresholds
from earpoint.methods.steered.analyzer import SteeredAnalyzer
from earpoint.methods.steered.ego import BodyNoise
from earpoint.methods.steered.features import EgoNoise
from earpoint.methods.steered.layers import shipped_weights
from earpoint.methods.steered.layout import CIRCLE, FRAMING, FREQUENCIES_HZ, FRONT, STEP_DEG
from earpoint.methods.steered.recorded import cues_of_takes
from earpoint.methods.steered.steering import Steering
from earpoint.methods.steered.table import Kind, Table

_KINDS = {
    "generic": "an average human head",
    "measured": "from impulse responses",
    "recorded": "from recordings",
}


class Steered(Method):
    """A table of the head, and optionally the device's own noise.

    The networks are the same for every head, so they ship with the package and not in the model.
    Where `recognizes` is set, the table is only a start: each stream learns its own microphones.
    """

    name = "steered"
    uses_ego_noise = True
    framing = FRAMING
    # `python -m training.thresholds` chooses these.
    thresholds = Thresholds(
        start={"mass": 0.7, "prominence": 0.95},
        keep={"mass": 0.45},
        vague={"prominence": 0.9875},
        side=0.98,
        shortest_s=0.3,
        widest_deg=20.0,
        guess_log_odds=0.75,
    )

    def __init__(
        self,
        table: Table,
        noise: BodyNoise | None = None,
        microphones: Microphones | None = None,
        *,
        recognizes: bool = False,
    ) -> None:
        self.grid, self.table = table.grid, table
        self.microphones, self.recognizes = microphones, recognizes
        self._noise = noise
        self._ego = None if noise is None else noise.pooled()

    @classmethod
    def nominal(cls, microphones: Microphones | None, noise: BodyNoise | None = None) -> Self:
        """Return the method for microphones known by kind and size, or with None for any."""
        if microphones is None:
            return cls(_nominal_table(Microphones(), "generic"), noise, recognizes=True)
        kind: Kind = "generic" if microphones.kind == "head" else "measured"
        return cls(_nominal_table(microphones, kind), noise, microphones)

    @classmethod
    def fit(cls, material: Material, options: Any = None) -> Self:
        noise = None if material.ego_noise is None else BodyNoise.measure(material.ego_noise)
        if material.responses is not None:
            table = Table.from_cues(cues_of(material.responses, FREQUENCIES_HZ), "measured")
        elif material.takes:
            cues = cues_of_takes(
                material.takes, shipped_weights(), noise.pooled() if noise else None
            )
            table = Table.from_cues(cues, "recorded")
        else:
            return cls.nominal(material.microphones, noise)
        return cls(table, noise)

    def with_microphones(self, microphones: Microphones) -> Self:
        if not self.recognizes:
            return super().with_microphones(microphones)
        return self.nominal(microphones, self._noise)

    @cached_property
    def expectation(self) -> Expectation | None:
        table = self.table
        if table.kind == "generic":
            return None
        cues = table.phase_rad, table.level_difference_db
        return Expectation(*cues, FREQUENCIES_HZ, table.grid.azimuths_deg)

    @cached_property
    def _steering(self) -> Steering:
        return Steering(shipped_weights(), self.table, self._ego)

    def analyzer(self, bandwidth_hz: float) -> SteeredAnalyzer:
        # The network finds empty bands itself, in low-passed files too.
        steering = partial(_recognized_steering, self._ego) if self.recognizes else self._steering
        return SteeredAnalyzer(shipped_weights(), steering, self._ego)

    def state(self) -> State:
        table = self.table
        arrays = {"phase_rad": table.phase_rad, "level_difference_db": table.level_difference_db}
        settings: dict[str, Any] = {
            "kind": table.kind,
            "spacing_deg": table.spacing_deg,
            "mirrored": self.grid.mirrored,
        }
        if table.measured_deg is not None:
            arrays["measured_deg"] = table.measured_deg
        if self._noise is not None:
            arrays["ego_covariance"] = self._noise.covariance
            if self._noise.varies:
                settings["ego_varies"] = True
        if self.microphones is not None:
            settings["microphones"] = asdict(self.microphones)
        if self.recognizes:
            settings["recognizes"] = True
        return State(settings, arrays)

    @classmethod
    def from_state(cls, state: State) -> Self:
        settings, arrays = state.settings, state.arrays
        table = Table(
            FRONT if settings["mirrored"] else CIRCLE,
            arrays["phase_rad"],
            arrays["level_difference_db"],
            settings["kind"],
            settings["spacing_deg"],
            arrays.get("measured_deg"),
        )
        covariance, known = arrays.get("ego_covariance"), settings.get("microphones")
        varies = bool(settings.get("ego_varies"))
        noise = None if covariance is None else BodyNoise(covariance, varies)
        microphones = None if known is None else Microphones(**known)
        return cls(table, noise, microphones, recognizes=bool(settings.get("recognizes")))

    def describe(self) -> dict[str, str]:
        head, noise = _KINDS[self.table.kind], "not given"
        if self.recognizes:
            head = "any two microphones, recognized from the sound"
        elif self.microphones is not None:
            head = str(self.microphones)
        elif self.table.kind != "generic":
            head += f", about every {self.table.spacing_deg:.3g}°"
        if self._noise is not None:
            noise = "learned; it comes and goes" if self._noise.varies else "learned"
        return {"head": head, "device's own noise": noise}


@cache
def builtin_method() -> Steered:
    """Return the method that needs no set-up."""
    return Steered.nominal(None)


def _nominal_table(microphones: Microphones, kind: Kind) -> Table:
    cues = microphones.cues(FREQUENCIES_HZ)
    phase_rad, level_db = np.angle(cues.phase), cues.level_difference_db
    cells = phase_rad.astype(np.float32), level_db.astype(np.float32)
    return Table(FRONT, *cells, kind, STEP_DEG, FRONT_DEG)


@lru_cache(maxsize=32)
def _recognized_steering(ego: EgoNoise | None, microphones: Microphones) -> Steering:
    return Steering(shipped_weights(), _nominal_table(microphones, "generic"), ego)
