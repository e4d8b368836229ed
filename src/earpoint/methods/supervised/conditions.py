"""Simulated rooms, noise and narrow bands: what a method meets in use but not in calibration."""

from collections.abc import Iterator, Sequence

import numpy as np
import scipy.fft

from earpoint.heads.responses import Responses
from earpoint.heads.rooms import DiffuseField, reverberation
from earpoint.methods.supervised.examples import Example, Examples
from earpoint.util.arrays import Complexes, Floats

NO_SOURCE = -1

_BACKGROUND_SHARE = 0.25
_ROOMS = 8
_T60_RANGE_S = (0.2, 0.9)
_ROOM_SHARE = 0.75
_ECHO_RANGE_DB = (-3.0, 14.0)
_SNR_RANGE_DB = (-5.0, 50.0)
_HISS_RANGE_DB = (10.0, 70.0)
_NARROW_SHARE = 0.35
_LOW_EDGE_RANGE_HZ = (30.0, 500.0)
_HIGH_EDGE_RANGE_HZ = (700.0, 7000.0)
_LATE_HISS_RANGE_DB = (30.0, 90.0)
_SOURCE_TILT_RANGE = (-0.3, 0.9)
_NOISE_TILT_RANGE = (0.0, 1.2)
_FLAT_BELOW_HZ = 150.0
_NOISE_PIECES = 4


class Conditions:
    """Draws random listening conditions for pieces of audio of one length, around one head."""

    def __init__(self, head: Responses, samples: int, rng: np.random.Generator) -> None:
        self.samples = scipy.fft.next_fast_len(samples, real=True)
        self._rng = rng
        self._frequencies_hz = np.fft.rfftfreq(self.samples, 1 / head.sample_rate_hz)
        self._diffuse = DiffuseField(head, rng, pink=False).draw(_NOISE_PIECES * self.samples)
        self._hiss = rng.standard_normal(self._diffuse.shape, np.float32)
        # Echoes are made from what the ears heard, so the head's own colour must not enter twice.
        direct = scipy.fft.rfft(head.taps[::4].mT, self.samples)
        colour = np.sqrt(np.mean(np.abs(direct) ** 2, axis=(0, 1)))
        colour += 1e-2 * colour.max()
        self._rooms = [
            scipy.fft.rfft(reverberation(head, t60_s, rng).T, self.samples) / colour
            for t60_s in np.linspace(*_T60_RANGE_S, _ROOMS)
        ]

    def apply(self, pieces: Floats) -> Floats:
        """Put (pieces, samples, 2) all in one newly drawn condition, and return the same shape."""
        spectra = scipy.fft.rfft(np.ascontiguousarray(pieces.mT))
        spectra *= self._slope(self._rng.uniform(*_SOURCE_TILT_RANGE))
        if self._rng.random() < _ROOM_SHARE:
            louder = np.abs(pieces).sum(axis=1).argmax(axis=1)
            sources = spectra[np.arange(len(pieces)), louder]
            sources *= (_rms(spectra) / _rms(sources[:, None]))[:, 0]
            room = self._rooms[self._rng.integers(_ROOMS)]
            spectra += sources[:, None] * (room * self._gain(_ECHO_RANGE_DB))
        levels = _rms(spectra)
        noise = self._noise(self._diffuse) * self._gain(_SNR_RANGE_DB)
        noise += self._noise(self._hiss, tilt=0) * self._gain(_HISS_RANGE_DB)
        return self._finish(spectra + levels * noise)

    def background(self) -> Floats:
        """Return (samples, 2) that holds no source: diffuse noise, hiss or both."""
        noise = self._noise(self._hiss) * self._gain((0.0, 60.0))
        if self._rng.random() < 0.8:
            noise += self._noise(self._diffuse)
        heard: Floats = self._finish(noise[None])[0]
        return heard

    def piece(self, audio: Floats, start: int) -> Floats:
        """Return as much of (samples, 2) as `apply` takes, going round to its start if need be."""
        return audio.take(np.arange(start, start + self.samples), axis=0, mode="wrap")

    def _finish(self, spectra: Complexes) -> Floats:
        if self._rng.random() < _NARROW_SHARE:
            low_hz = self._rng.uniform(*_LOW_EDGE_RANGE_HZ)
            high_hz = np.exp(self._rng.uniform(*np.log(_HIGH_EDGE_RANGE_HZ)))
            spectra *= (self._frequencies_hz >= low_hz) & (self._frequencies_hz <= high_hz)
            hiss = self._noise(self._hiss, tilt=0) * self._gain(_LATE_HISS_RANGE_DB)
            spectra += _rms(spectra) * hiss
        audio: Floats = scipy.fft.irfft(spectra, self.samples).mT
        return np.ascontiguousarray(audio, np.float32)

    def _noise(self, store: Floats, tilt: float | None = None) -> Complexes:
        """Return (2, bins) of unit level, with a tilt that is drawn unless it is given."""
        spectra = scipy.fft.rfft(self.piece(store, int(self._rng.integers(len(store)))).T)
        spectra *= self._slope(self._rng.uniform(*_NOISE_TILT_RANGE) if tilt is None else tilt)
        noise: Complexes = spectra / _rms(spectra)
        return noise

    def _slope(self, tilt: float) -> Floats:
        """Return gains that fall as frequency to the power of `tilt`."""
        gains: Floats = (np.maximum(self._frequencies_hz, _FLAT_BELOW_HZ) / 1000) ** -tilt
        return gains

    def _gain(self, range_db: tuple[float, float]) -> float:
        """Draw the gain that puts a sound a number of decibels lower."""
        return float(10 ** (-self._rng.uniform(*range_db) / 20))


def roughen(
    examples: Sequence[Example],
    head: Responses,
    rng: np.random.Generator,
    *,
    pieces: int = 16,
    piece_s: float = 0.5,
) -> list[Example]:
    """Return `pieces` short copies from each example, in simulated conditions.

    Every example meets the same conditions, so that no class comes to stand for one of them.
    """
    conditions = Conditions(head, round(piece_s * head.sample_rate_hz), rng)
    rough = []
    for share in np.arange(pieces) / pieces:
        clean = [conditions.piece(audio, int(share * len(audio))) for _, audio in examples]
        heard = conditions.apply(np.stack(clean))
        rough += [Example(one.direction, audio) for one, audio in zip(examples, heard, strict=True)]
    return rough


def held_out_scenes(
    examples: Examples, samples: int, scenes: int, rng: np.random.Generator
) -> Iterator[Example]:
    """Yield held-out audio, each piece in its own condition. Some have `NO_SOURCE` as direction."""
    conditions = Conditions(examples.head, samples, rng)
    order = np.resize(rng.permutation(len(examples.held_out)), scenes)
    for scene, index in enumerate(order.tolist()):
        if scene < _BACKGROUND_SHARE * scenes:
            yield Example(NO_SOURCE, conditions.background()[:samples])
        else:
            direction, clean = examples.held_out[index]
            piece = conditions.piece(clean, int(rng.integers(len(clean))))
            yield Example(direction, conditions.apply(piece[None])[0, :samples])


def _rms(spectra: Complexes) -> Floats:
    power = np.mean(np.abs(spectra) ** 2, axis=(-2, -1), keepdims=True)
    level: Floats = np.sqrt(power) + 1e-20
    return level
