"""The contract that every localization method meets."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from earpoint.audio.sound import Sound
from earpoint.audio.wiring.correlation import Expectation
from earpoint.errors import EarpointError
from earpoint.heads.microphones import Microphones
from earpoint.heads.responses import Responses
from earpoint.takes.take import Take
from earpoint.util.arrays import Floats
from earpoint.util.options import settle_options


@dataclass(frozen=True)
class Material:
    """A head's responses or labelled takes, one of the two, with optional extras.

    Attributes
    ----------
    speech
        Dry sounds, for methods that render their training sound through `responses`.
    ego_noise
        The device's own noise, at both ears.
    microphones
        For the default method with neither responses nor takes: what they are, if known.
    """

    responses: Responses | None = None
    takes: tuple[Take, ...] = ()
    speech: tuple[Sound, ...] = ()
    ego_noise: Sound | None = None
    seed: int = 0
    microphones: Microphones | None = None


@dataclass(frozen=True)
class Framing:
    """How a method wants its audio.

    Attributes
    ----------
    hop_samples
        Each hop of audio gives one frame of evidence.
    lag_s
        How long before the end of its hop lies the moment that a frame describes.
    hops_per_call
        The most hops to analyze at once, which keeps the work within the processor's cache.
    """

    sample_rate_hz: int
    hop_samples: int
    lag_s: float
    hops_per_call: int

    @property
    def hop_s(self) -> float:
        return self.hop_samples / self.sample_rate_hz


@dataclass(frozen=True)
class Grid:
    """The directions that a method scores, ascending.

    A `mirrored` grid lies within +-90 degrees, and each direction also stands for its rear twin.
    """

    azimuths_deg: Floats
    mirrored: bool


@dataclass(frozen=True)
class State:
    """All that a fitted method needs, as JSON values and plain arrays."""

    settings: Mapping[str, Any]
    arrays: Mapping[str, NDArray[Any]]


@dataclass(frozen=True)
class MethodOptions:
    """The calibration options of a method that has none. Others add fields, each an `Option`."""

    def __post_init__(self) -> None:
        vars(self).update(settle_options(type(self), vars(self)))


@dataclass(frozen=True)
class Frames:
    """What an analyzer makes of some hops: one frame for each.

    Attributes
    ----------
    density : (frames, directions)
        The expected number of sources in each direction. For a method that hears one source at a
        time, that is its posterior times the probability that any is present. It stays above zero
        at the best direction, however unlikely a source is, so that a guess can be forced.
    measures : (frames, directions) each
        Whatever else the method knows, by name. Each peak reads them at its own direction. Five
        names have a meaning: "margin_deg"; "level_db"; "salience", by which peaks are ordered;
        "confidence", which is stated in place of the peak's mass; and "spread_deg", the margin
        that the sound alone leaves, which thresholds judge in place of the whole.
    """

    density: Floats
    measures: Mapping[str, Floats] = field(default_factory=dict)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """Return runs of frames as one."""
        if len(parts) == 1:
            return parts[0]
        measures = {
            name: np.concatenate([part.measures[name] for part in parts])
            for name in parts[0].measures
        }
        return cls(np.concatenate([part.density for part in parts]), measures)


@dataclass(frozen=True)
class Thresholds:
    """The least that a peak needs for a source to appear, and for it to stay.

    Each is by name: "mass", the density within 10 degrees, or any of the method's
    `Frames.measures`. `vague` holds the measures with which the best peak is reported although it
    reaches neither: something is there, wherever it is. `side` is the least probability at which
    front is told from back. A method that holds even a click for longer than `shortest_s` says so:
    a briefer track is then an answer that it took back, and stays out of the summary. A peak whose
    margin is over `widest_deg` is too doubtful to start, and at twice that, to stay. A method
    that measures "salience" and "prominence" gives `guess_log_odds`, as `tracking.guess` uses it.
    """

    start: Mapping[str, float]
    keep: Mapping[str, float]
    vague: Mapping[str, float] | None = None
    side: float = 0.95
    shortest_s: float = 0.0
    widest_deg: float = math.inf
    guess_log_odds: float | None = None


class Analyzer(ABC):
    """One pass of a method over one stream. It carries whatever it remembers between calls."""

    microphones: Microphones | None = None
    """What it takes the microphones for, if it learns that from the sound."""

    def preview(self, audio: Floats, *, may_wait: bool) -> bool:
        """Do for some hops whatever needs nothing from `analyze`, which may be at work meanwhile.

        The same runs of hops must then go to `analyze`, in the same order. With `may_wait`, none
        has yet; then say whether more hops would still change the first.
        """
        return False

    @abstractmethod
    def analyze(self, audio: Floats, turns_deg: Floats | None = None) -> Frames:
        """Turn a whole number of hops, float32 (samples, 2), into frames.

        The audio may have any level and a DC offset, and how it is split into calls must not
        matter. `turns_deg`, where known, is how far the head turned during each hop.
        """


class Method(ABC):
    """A fitted localization method. It never changes, so any number of streams can share it."""

    name: ClassVar[str]
    uses_ego_noise: ClassVar[bool] = False
    uses_speech: ClassVar[bool] = False

    framing: Framing
    grid: Grid
    thresholds: Thresholds
    microphones: Microphones | None = None
    """What they are, if the method was made from their kind and size."""

    @classmethod
    @abstractmethod
    def fit(cls, material: Material, options: Any) -> Self:
        """Learn a head. `options` are of the class that the registry names."""

    def partial_fit(self, material: Material) -> Self:
        """Return a copy that has also learned from new material."""
        raise EarpointError(f"a {self.name} model cannot be updated; calibrate a new one instead")

    def with_microphones(self, microphones: Microphones) -> Self:
        """Return a copy that is told what it would otherwise learn from the sound."""
        raise EarpointError("a calibrated model knows its microphones; give `mics` or `model`")

    @property
    def expectation(self) -> Expectation | None:
        """What the wiring is judged against; None where any microphones count as healthy."""
        return None

    @abstractmethod
    def analyzer(self, bandwidth_hz: float) -> Analyzer:
        """Start on a stream that holds nothing above `bandwidth_hz`."""

    @abstractmethod
    def state(self) -> State:
        """Return what a model file stores."""

    @classmethod
    @abstractmethod
    def from_state(cls, state: State) -> Self:
        """Rebuild the method; raise KeyError, TypeError or ValueError if the state is unsound."""

    @abstractmethod
    def describe(self) -> dict[str, str]:
        """Return facts for people to read, by label."""
