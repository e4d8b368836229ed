"""The calibration options of the three methods. The waveform's defaults are the paper's."""

from dataclasses import dataclass
from typing import Annotated, get_args

from earpoint.errors import EarpointError
from earpoint.methods.contract import MethodOptions
from earpoint.methods.gcc.perceptron import KernelName
from earpoint.methods.gcc.waveforms import SAMPLE_RATE_HZ
from earpoint.methods.supervised.examples import DEFAULT_STEP_DEG
from earpoint.util.options import Option

_LONGEST_DECISION_S = 2.5


@dataclass(frozen=True)
class GccOptions(MethodOptions):
    """What the three methods share: the waveform, and how segments join in a decision."""

    weighting: Annotated[
        str, Option("the cross-correlation's weighting", choices=("phat", "equalized", "plain"))
    ] = "phat"
    decision: Annotated[
        str,
        Option(
            "add up the segments' scores, or classify one waveform of their averaged spectra",
            choices=("sum", "smoothed", "scot"),
        ),
    ] = "sum"
    segments: Annotated[int, Option("segments in one decision, the paper's f", bounds=(1, 400))] = (
        41
    )
    max_lag: Annotated[
        int | None,
        Option(
            "lags on each side at 16 kHz, the paper's l; by default from the head", bounds=(2, 64)
        ),
    ] = None
    segment_ms: Annotated[float, Option("the length of a segment", bounds=(4, 128))] = 16.0
    overlap_ms: Annotated[float, Option("the overlap of consecutive segments", bounds=(0, 127))] = (
        10.0
    )
    fft_size: Annotated[
        int, Option("samples in a segment once padded with zeros", bounds=(64, 4096))
    ] = 512
    step_deg: Annotated[float, Option("the width of a class in degrees", bounds=(1, 20))] = (
        DEFAULT_STEP_DEG
    )
    full_circle: Annotated[
        bool, Option("tell front from back; needs directions all round the head")
    ] = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.segment_ms - self.overlap_ms < 1:
            raise EarpointError("`overlap_ms` must be at least 1 less than `segment_ms`")
        if self.fft_size < self.segment_samples:
            raise EarpointError(
                f"`fft_size` must hold a segment of {self.segment_samples} samples; "
                f"got {self.fft_size}"
            )
        if self.window_samples > _LONGEST_DECISION_S * SAMPLE_RATE_HZ:
            raise EarpointError(
                f"a decision may span {_LONGEST_DECISION_S:g} s at most; use fewer `segments`"
            )
        if self.decision == "scot" and self.weighting != "phat":
            raise EarpointError("the scot decision has its own weighting; leave out `weighting`")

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
    bins: Annotated[int, Option("bins in each histogram of peak locations", bounds=(3, 1001))] = 41


@dataclass(frozen=True)
class PerceptronOptions(GccOptions):
    kernel: Annotated[str, Option("the perceptron's kernel", choices=get_args(KernelName))] = (
        "polynomial"
    )
    degree: Annotated[int, Option("the polynomial kernel's degree", bounds=(1, 12))] = 5
    gamma: Annotated[float, Option("the rbf kernel's sharpness", bounds=(0.001, 1000))] = 2.0
    budget: Annotated[
        int, Option("the most waveforms to store; 0 for no limit", bounds=(0, 4000))
    ] = 400
