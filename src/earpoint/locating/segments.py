"""`segments`: who spoke when in one recording."""

from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING, Unpack

from numpy.typing import ArrayLike

from earpoint.audio.files import AudioInput
from earpoint.audio.inputs import Input
from earpoint.audio.sound import Sound
from earpoint.errors import EarpointError
from earpoint.locating.job import Job, Pass, RecordingOptions, Yaw, prepare_job
from earpoint.locating.locate import open_recording
from earpoint.models.model import Model
from earpoint.output import annotations
from earpoint.output.figures import save_figure
from earpoint.output.timeline import plot_turns
from earpoint.tracking.estimates import Segment
from earpoint.util.files import PathLike
from earpoint.util.options import shows_options

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class Segments(list[Segment]):
    """The turns of one recording: a list of `Segment`, in the order in which they start.

    Attributes
    ----------
    name
        The file, as it was given.
    start_s, duration_s
        The part of the recording that was used.
    """

    def __init__(
        self, turns: Iterable[Segment], name: str, start_s: float, duration_s: float
    ) -> None:
        super().__init__(sorted(turns, key=lambda turn: (turn.start_s, turn.source)))
        self.name, self.start_s, self.duration_s = name, start_s, duration_s

    def as_text(self, format: str) -> str:
        """Spell the turns as an annotation file.

        Parameters
        ----------
        format
            "rttm", "audacity" for Audacity's labels, or "textgrid" for Praat.

        Returns
        -------
        str

        Examples
        --------
        >>> earpoint.segments("interview.wav").as_text("rttm").split()[:2]
        ['SPEAKER', 'interview']
        """
        match format:
            case "rttm":
                return annotations.rttm(self, self.name)
            case "audacity":
                return annotations.audacity_labels(self)
            case "textgrid":
                return annotations.textgrid(self, self.start_s + self.duration_s)
        known = ", ".join(annotations.ANNOTATION_FORMATS)
        raise EarpointError(f"`format` must be one of {known}; got {format!r}")

    def plot(self, path: PathLike | None = None, *, ax: "Axes | None" = None) -> "Figure":
        """Draw who spoke when.

        Parameters
        ----------
        path
            Where to save the figure, if anywhere.
        ax
            The axes to draw on. None makes a new figure.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> earpoint.segments("interview.wav").plot().axes[0].get_title()
        'interview.wav'
        """
        figure = plot_turns(self, self.start_s, self.duration_s, self.name, ax)
        if path is not None:
            save_figure(figure, path)
        return figure


@shows_options(RecordingOptions)
def segments(
    audio: Input | Sound | ArrayLike,
    sample_rate_hz: float | None = None,
    *,
    model: Model | PathLike | None = None,
    channels: tuple[int, int] | None = None,
    yaw: Yaw | None = None,
    **options: Unpack[RecordingOptions],
) -> Segments:
    """Find who spoke when, and when anything else sounded.

    A source is a place, not a voice. Overlaps are kept, and pauses under half a second are
    bridged. `sources` keeps that many sources of the whole recording: those heard longest.

    Parameters
    ----------
    audio, sample_rate_hz, model, channels, yaw
        As for `locate`.
    **options

    Returns
    -------
    Segments
        A list of `Segment`, in the order in which they start.

    Raises
    ------
    EarpointError
        If the input cannot be used.

    Examples
    --------
    >>> [turn.source for turn in earpoint.segments("interview.wav", speech_only=True)]
    [1, 2, 1]
    """
    job = prepare_job(model, channels, yaw, options)
    with open_recording(audio, sample_rate_hz, job.channels) as opened:
        run = SegmentsPass(job, opened)
        for _ in run:
            pass
        return run.segments()


class SegmentsPass(Pass):
    """A pass that collects the turns."""

    def __init__(self, job: Job, audio: AudioInput) -> None:
        self._turns: list[Segment] = []
        self._most_sources = job.options["sources"]
        super().__init__(job, audio, on_segment=self._turns.append)

    def segments(self) -> Segments:
        """End the stream, if it was cut short, and return its turns."""
        self.stream.flush()
        heard_ms: Counter[int] = Counter()
        for turn in self._turns:
            heard_ms[turn.source] += round(1000 * (turn.end_s - turn.start_s))
        kept = dict(heard_ms.most_common(self._most_sources))
        turns = (turn for turn in self._turns if turn.source in kept and not self.stream.spoiled)
        return Segments(turns, self._audio.name, self._span.start_s, self.duration_s)
