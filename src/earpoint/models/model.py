"""A calibrated model: a fitted method, and where it came from."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Unpack

from earpoint.audio.limits import DeviceChannels
from earpoint.errors import EarpointError
from earpoint.heads.microphones import Microphones
from earpoint.methods.contract import Method
from earpoint.methods.registry import METHOD_NAMES, method_class
from earpoint.models.archive import Archive, damaged, read_archive, write_archive
from earpoint.models.stream import Stream
from earpoint.tracking.estimates import Estimate, Evidence, Segment
from earpoint.tracking.options import TrackingOptions
from earpoint.util.files import PathLike
from earpoint.util.options import settle_options, shows_options


@dataclass(frozen=True)
class Model:
    """What Earpoint knows about one head. `calibrate` makes one and `load` reads one.

    Attributes
    ----------
    method
        The fitted method.
    origin
        Facts about the calibration, by label, for people to read.
    channels
        The left and the right ear that it was calibrated with, if any were named. They serve
        wherever an input is opened without `channels`. A stream always takes the left ear first.
    """

    method: Method
    origin: Mapping[str, str] = field(default_factory=dict)
    channels: DeviceChannels | None = None

    def save(self, path: PathLike) -> None:
        """Write the model to one file. If that fails, any file already there is left intact."""
        archive = Archive(self.method.name, self.origin, self.method.state(), self.channels)
        write_archive(path, archive)

    @shows_options(TrackingOptions)
    def stream(
        self,
        sample_rate_hz: float,
        *,
        on_evidence: Callable[[Evidence], None] | None = None,
        on_segment: Callable[[Segment], None] | None = None,
        on_heard: Callable[[list[Estimate]], None] | None = None,
        look_ahead: bool = False,
        **options: Unpack[TrackingOptions],
    ) -> Stream:
        """Start locating audio that arrives in blocks.

        Parameters
        ----------
        sample_rate_hz
            The rate of the audio that will be pushed.
        on_evidence
            Called with the evidence of each new run of frames.
        on_segment
            Called from `push` and `flush` with each finished turn, about 0.7 s after its end.
        on_heard
            Called with each new run of estimates, before any option hides some of them.
        look_ahead
            Hold the first estimates back until the microphones are known, as is done for files.
            That takes 8 s of sound, and a minute at most.
        **options

        Returns
        -------
        Stream

        Examples
        --------
        >>> earpoint.load().stream(48_000, sources=1).sources
        []
        """
        settled = settle_options(TrackingOptions, options)
        method = self.with_mics(settled["mics"]).method
        hooks = on_evidence, on_segment, on_heard
        return Stream(method, sample_rate_hz, settled, *hooks, look_ahead=look_ahead)

    def with_mics(self, mics: str) -> "Model":
        """Tell a model that would recognize its microphones what they are.

        Parameters
        ----------
        mics
            "head", a spacing such as "6cm", "ortf", "xy" or "ms". "auto" changes nothing.

        Returns
        -------
        Model

        Examples
        --------
        >>> earpoint.load().with_mics("6cm").describe()["head"]
        'a bare pair 6.0 cm apart'
        """
        microphones = Microphones.parse(mics)
        if microphones is None or microphones == self.method.microphones:
            return self
        return replace(self, method=self.method.with_microphones(microphones))

    def describe(self) -> dict[str, str]:
        """Return facts about the model for people to read, by label."""
        grid, framing = self.method.grid, self.method.framing
        first_deg, last_deg = grid.azimuths_deg[[0, -1]]
        return {
            "method": self.method.name,
            **self.origin,
            **({"channels": "left {}, right {}".format(*self.channels)} if self.channels else {}),
            "azimuths": f"{len(grid.azimuths_deg)}, from {first_deg:g} to {last_deg:g} degrees",
            "front and back": "not told apart" if grid.mirrored else "told apart",
            "frames": f"every {1000 * framing.hop_s:.4g} ms, at {framing.sample_rate_hz} Hz",
            **self.method.describe(),
        }


def load(path: PathLike | None = None) -> Model:
    """Read a model file, or with no path return the model that needs no set-up.

    Returns
    -------
    Model

    Raises
    ------
    EarpointError
        If the file is missing, foreign, damaged, too large or from a newer Earpoint.

    Examples
    --------
    >>> earpoint.load("robot.earpoint").describe()["method"]
    'steered'
    """
    if path is None:
        return _builtin_model()
    archive = read_archive(path)
    if archive.method_name not in METHOD_NAMES:
        raise EarpointError(
            f"{path}: needs the method {archive.method_name!r}, which this Earpoint lacks; "
            "upgrade Earpoint, or calibrate anew"
        )
    try:
        method = method_class(archive.method_name).from_state(archive.state)
    except (LookupError, TypeError, ValueError) as error:
        raise damaged(path, error) from error
    return Model(method, archive.origin, archive.channels)


def as_model(model: Model | PathLike | None) -> Model:
    """Return a model as it is, or `load` it."""
    return model if isinstance(model, Model) else load(model)


@cache
def _builtin_model() -> Model:
    from earpoint.methods.steered.method import builtin_method

    return Model(builtin_method(), {"head": "built in"})
