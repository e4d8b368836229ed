"""A dry sound as two ears hear it: from one direction or on the move, in a room and in noise."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from earpoint.angles import arc_deg
from earpoint.audio.convolution import convolve
from earpoint.audio.sound import Sound
from earpoint.errors import EarpointError, warn
from earpoint.heads.directions import responses_along, responses_at_rate
from earpoint.heads.responses import Responses
from earpoint.heads.rooms import DiffuseField, arrival_sample, reverberation
from earpoint.takes.response_files import read_head
from earpoint.util.arrays import Floats
from earpoint.util.files import PathLike
from earpoint.util.options import check_seed

Azimuth = float | tuple[float, float] | Callable[[Floats], Floats]
"""Degrees: fixed, a steady sweep from one to another, or a function of times in seconds."""

HISS_DB = 60.0
HIGHEST_PEAK = 0.99

_STEP_S = 0.01
_LARGEST_RATIO_DB = 200.0


@dataclass(frozen=True)
class Surroundings:
    """What a scene holds besides its source, as `render` describes it."""

    t60_s: float | None = None
    snr_db: float | None = None
    hiss_db: float | None = HISS_DB
    seed: int = 0

    def __post_init__(self) -> None:
        for name, ratio_db in (("`snr_db`", self.snr_db), ("`hiss_db`", self.hiss_db)):
            if ratio_db is not None and not abs(ratio_db) <= _LARGEST_RATIO_DB:
                raise EarpointError(
                    f"{name} must lie within ±{_LARGEST_RATIO_DB:g} dB; got {ratio_db:g}"
                )
        check_seed(self.seed)

    @property
    def noise_gain(self) -> float:
        """The RMS of noise and hiss together, over the source's."""
        ratios_db = [ratio_db for ratio_db in (self.snr_db, self.hiss_db) if ratio_db is not None]
        return math.hypot(*(10 ** (-ratio_db / 20) for ratio_db in ratios_db))


class Scene:
    """One source's path around a head, rendered block by block for sounds of any length.

    Attributes
    ----------
    times_s, azimuths_deg : (steps,)
        The truth: the direction that is rendered, every 10 ms.
    """

    def __init__(
        self,
        responses: Responses,
        azimuth_deg: Azimuth,
        samples: int,
        sample_rate_hz: float,
        surroundings: Surroundings,
    ) -> None:
        self._surroundings = surroundings
        self._step_samples = round(_STEP_S * sample_rate_hz)
        self.times_s = np.arange(0, samples, self._step_samples) / sample_rate_hz
        path_deg = _path_deg(azimuth_deg, self.times_s, samples / sample_rate_hz)
        used, self._steps = responses_along(responses, path_deg)
        self.azimuths_deg = used.azimuths_deg[self._steps]
        if not np.ptp(path_deg) and arc_deg(path_deg[0], self.azimuths_deg[0]) > 0.01:
            warn(
                f"rendered at {self.azimuths_deg[0]:g}°, the measured direction nearest to "
                f"{path_deg[0]:g}°, as a room's echoes cannot be interpolated"
            )

        # One gain for all directions: files differ in scale, but a head's shadow should stay.
        energy = np.einsum("dse,dse->", responses.taps, responses.taps) / (2 * len(responses.taps))
        self._gain = float(energy**-0.5)
        self._taps = responses_at_rate(used, sample_rate_hz).taps
        self._rng = np.random.default_rng(surroundings.seed)
        self._room, self._field = None, None
        if surroundings.t60_s is not None or surroundings.snr_db is not None:
            around = responses_at_rate(responses, sample_rate_hz)
            if surroundings.t60_s is not None:
                room = reverberation(around, surroundings.t60_s, self._rng)
                # Interpolated responses start at another time than the measured ones.
                late = arrival_sample(self._taps) - arrival_sample(around.taps)
                self._room = np.pad(room, ((max(late, 0), 0), (0, 0)))[max(-late, 0) :]
            if surroundings.snr_db is not None:
                self._field = DiffuseField(around, self._rng, pink=True)
        self.tail_samples = max(self._taps.shape[1], 0 if self._room is None else len(self._room))

    def hear(self, dry_blocks: Iterable[Floats]) -> Iterator[Floats]:
        """Turn dry blocks (samples,) into float32 (samples, 2), and end with the last echoes."""
        start, tail = 0, np.zeros((self.tail_samples, 2), np.float32)
        for dry in dry_blocks:
            wet = np.pad(tail, ((0, len(dry)), (0, 0)))
            for offset, weights, taps in self._stretches(start, len(dry)):
                piece = convolve(self._gain * weights * dry[offset : offset + len(weights)], taps)
                wet[offset : offset + len(piece)] += piece
            if self._room is not None:
                echoes = convolve(self._gain * dry, self._room)
                wet[: len(echoes)] += echoes
            start, tail = start + len(dry), wet[len(dry) :]
            yield wet[: len(dry)]
        yield tail

    def background(self, samples: int, source_rms: float) -> Floats:
        """Return the next stretch of noise and hiss, float32 (samples, 2)."""
        noise = np.zeros((samples, 2), np.float32)
        snr_db, hiss_db = self._surroundings.snr_db, self._surroundings.hiss_db
        if self._field is not None and snr_db is not None:
            noise += 10 ** (-snr_db / 20) * self._field.draw(samples)
        if hiss_db is not None:
            noise += 10 ** (-hiss_db / 20) * self._rng.standard_normal((samples, 2), np.float32)
        noise *= source_rms
        return noise

    def _stretches(self, start: int, samples: int) -> Iterator[tuple[int, Floats, Floats]]:
        """Yield each direction's share of a block: its offset, cross-fading weights and taps."""
        size = self._step_samples
        numbers = np.arange(start // size, (start + samples) // size + 2)
        steps = self._steps[np.minimum(numbers, len(self._steps) - 1)]
        firsts = np.flatnonzero(np.diff(steps, prepend=-1))
        for first, end in zip(firsts, [*firsts[1:], len(steps)], strict=True):
            corners = (numbers[0] + np.array([first - 1, first, end - 1, end])) * size - start
            positions = np.arange(max(corners[0], 0), min(corners[-1], samples))
            if len(positions):
                weights = np.interp(positions, corners, [0, 1, 1, 0]).astype(np.float32)
                yield int(positions[0]), weights, self._taps[steps[first]]


def render(
    dry: Sound,
    responses: Responses | PathLike,
    azimuth_deg: Azimuth,
    *,
    elevation_deg: float | None = None,
    t60_s: float | None = None,
    snr_db: float | None = None,
    hiss_db: float | None = HISS_DB,
    seed: int = 0,
) -> Sound:
    """Return a dry sound as a head hears it.

    Parameters
    ----------
    dry
        Mono, (samples,).
    responses
        A head's responses, or the path of a SOFA file or of a folder of impulse responses.
    azimuth_deg
        A number, a `(start, end)` sweep, or a function from an array of seconds to degrees.
    elevation_deg
        Which ring of a file to use; by default the horizontal plane. `Responses` hold one ring,
        which it must then match.
    t60_s
        The reverberation time of a simulated room.
    snr_db
        How far diffuse pink noise lies below the source's mean level at the ears.
    hiss_db
        How far each microphone's own hiss lies below that level. With None, a source dead ahead
        of a symmetric head gives identical channels, which reads as a wiring fault.

    Returns
    -------
    Sound
        float32 (samples, 2) at the dry sound's rate, longer by the last echoes, and turned down
        if it would clip.

    Examples
    --------
    >>> scene = earpoint.render(earpoint.read_mono("speech.wav"), earpoint.sphere_responses(), -40)
    >>> round(earpoint.locate(scene).azimuth_deg, -1)
    -40.0
    """
    if dry.audio.ndim != 1 or not len(dry.audio) or not np.isfinite(dry.audio).all():
        raise EarpointError("the dry sound must be mono, shaped (samples,), and hold only numbers")
    surroundings = Surroundings(t60_s, snr_db, hiss_db, seed)
    head = read_head(responses, elevation_deg=elevation_deg)
    scene = Scene(head, azimuth_deg, len(dry.audio), dry.sample_rate_hz, surroundings)
    wet = np.concatenate(list(scene.hear([dry.audio])))
    rms = np.sqrt(np.sum(wet**2, dtype=float) / (2 * len(dry.audio)))
    wet += scene.background(len(wet), rms)
    wet /= max(np.abs(wet).max() / HIGHEST_PEAK, 1)
    return Sound(wet, dry.sample_rate_hz)


def _path_deg(azimuth_deg: Azimuth, times_s: Floats, duration_s: float) -> Floats:
    if callable(azimuth_deg):
        return np.broadcast_to(np.asarray(azimuth_deg(times_s), float), times_s.shape)
    return np.asarray(np.interp(times_s, [0, duration_s], np.broadcast_to(azimuth_deg, 2)))
