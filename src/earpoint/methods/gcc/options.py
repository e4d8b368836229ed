"""The calibration options of the three methods. The waveform's defaults are the paper's."""

from dataclasses import dataclass, field, fields
from numbers import Integral
from typing import Any, get_args

from earpoint.errors import EarpointError
from earpoint.methods.gcc.perceptron import KernelName
from earpoint.methods.gcc.waveforms import SAMPLE_RATE_HZ
from earpoint.methods.supervised.examples import DEFAULT_STEP_DEG
from earpoint.util.options import check_choice

_LONGEST_DECISION_S = 2.5


def _option(default: Any, help: str, **allowed: Any) -> Any:
    """Declare an option with its `choices` or its inclusive `bounds`."""
    return field(default=default, metadata={"help": help, **allowed})


@dataclass(frozen=True)
class GccOptions:
    """What the three methods share: the waveform, and how segments join in a decision."""

    weighting: str = _option(
        "phat", "the cross-correlation's weighting", choices=("phat", "equalized", "plain")
    )
    decision: str = _option(
        "sum",
        "add up the segments' scores, or classify one waveform of their averaged spectra",
        choices=("sum", "smoothed", "scot"),
    )
    segments: int = _option(41, "segments in one decision, the paper's f", bounds=(1, 400))
    max_lag: int | None = _option(
        None, "lags on each side at 16 kHz, the paper's l; by default from the head", bounds=(2, 64)
    )
    segment_ms: float = _option(16.0, "the length of a segment", bounds=(4, 128))
    overlap_ms: float = _option(10.0, "the overlap of consecutive segments", bounds=(0, 127))
    fft_size: int = _option(512, "samples in a segment once padded with zeros", bounds=(64, 4096))
    step_deg: float = _option(DEFAULT_STEP_DEG, "the width of a class in degrees", bounds=(1, 20))
    full_circle: bool = _option(False, "tell front from back; needs directions all round the head")

    def __post_init__(self) -> None:
        for option in fields(self):
            name, value = option.name.replace("_", "-"), getattr(self, option.name)
            check_choice(option, value)
            bounds = option.metadata.get("bounds")
            if bounds and value is not None and not bounds[0] <= value <= bounds[1]:
                raise EarpointError(f"{name} must lie from {bounds[0]} to {bounds[1]}; got {value}")
            if option.type in (int, int | None) and not isinstance(value, Integral | None):
                raise EarpointError(f"{name} must be a whole number; got {value}")
        if self.segment_ms - self.overlap_ms < 1:
            raise EarpointError("overlap-ms must be at least 1 less than segment-ms")
        if self.fft_size < self.segment_samples:
            raise EarpointError(
                f"fft-size must hold a segment of {self.segment_samples} samples; "
                f"got {self.fft_size}"
            )
        if self.window_samples > _LONGEST_DECISION_S * SAMPLE_RATE_HZ:
            raise EarpointError(
                f"a decision may span {_LONGEST_DECISION_S:g} s at most; use fewer segments"
            )
        if self.decision == "scot" and self.weighting != "phat":
            raise EarpointError("the scot decision has its own weighting; leave out weighting")

    @property
    def segment_samples(self) -> int:
        return round(self.segment_ms * SAMPLE_RATE_HZ / 1000)

    @property
    def step_samples(self) -> int:
        return self.segment_samples - round(self.overlap_ms * SAMPLE_RATE_HZ / 1000)

    @property
    def window_samples(self) -> int:
        """How much audio one decision rests on."""
        return (self.segments - 1) * self.step_samples + self.segment_samples


@dataclass(frozen=True)
class PeakOptions(GccOptions):
    bins: int = _option(41, "bins in each histogram of peak locations", bounds=(3, 1001))


@dataclass(frozen=True)
class PerceptronOptions(GccOptions):
    kernel: str = _option("polynomial", "the perceptron's kernel", choices=get_args(KernelName))
    degree: int = _option(5, "the polynomial kernel's degree", bounds=(1, 12))
    gamma: float = _option(2.0, "the rbf kernel's sharpness", bounds=(0.001, 1000))
    budget: int = _option(400, "the most waveforms to store; 0 for no limit", bounds=(0, 4000))
