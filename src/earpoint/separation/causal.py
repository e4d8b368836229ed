"""A rough separation that keeps up with a live stream: enough to tell what each source is."""

from collections import deque
from collections.abc import Mapping

import numpy as np

from earpoint.angles import wrap_deg
from earpoint.separation.spatial import (
    Head,
    inverse_form,
    outer_products,
    posterior,
    with_unit_determinant,
)
from earpoint.separation.spectra import InverseStft, Stft
from earpoint.util.arrays import Complexes, Floats

SAMPLE_RATE_HZ = 16_000
STEP_SAMPLES = 1024
LOOK_BACK_STEPS = 4
"""A source is found a little after it starts, so its signal begins this much earlier."""

_FRAME_SAMPLES, _HOP_SAMPLES = 512, 256
_FRAMES = STEP_SAMPLES // _HOP_SAMPLES
FREQUENCIES_HZ = np.fft.rfftfreq(_FRAME_SAMPLES, 1 / SAMPLE_RATE_HZ)

_DIFFUSE_SHARE = 0.2
_PASSES = 2
_PRIOR_FRAMES = 30.0
_RETAINED = 0.99  # for each step
_MOVED_DEG = 10.0
_MOST_REMEMBERED = 16
_PEAK_RETAINED = 0.95
_LEVEL = 0.05

_AUDIBLE = (FREQUENCIES_HZ > 50).astype(np.float32)
_VOICE_BAND = ((FREQUENCIES_HZ > 100) & (FREQUENCIES_HZ < 5000)).astype(np.float32)
_VOICE_BAND /= _VOICE_BAND.sum()
_NEARBY = (np.abs(FREQUENCIES_HZ - FREQUENCIES_HZ[:, None]) < 80).astype(np.float32)
_NEARBY /= _NEARBY.sum(axis=0)


class _Place:
    """What has been heard from one direction, or from all sides. The trace is its weight."""

    def __init__(self, azimuth_deg: float) -> None:
        self.azimuth_deg = azimuth_deg
        self.covariance: Floats = np.zeros((4, len(FREQUENCIES_HZ)), np.float32)


class CausalSeparator:
    """Masks the nearer ear for each source, by a mixture of complex angular Gaussians.

    Each class starts from the head's table, and learns the room as the stream goes on.
    """

    def __init__(self) -> None:
        self._stft = Stft(_FRAME_SAMPLES, _HOP_SAMPLES)
        self._past: deque[Complexes] = deque(maxlen=LOOK_BACK_STEPS + 1)
        self._places: dict[int, _Place] = {}  # the latest last
        self._background = _Place(0.0)
        self._outputs: dict[int, InverseStft] = {}
        self._peak_power = 0.0

    def push(
        self, audio: Floats, head: Head, azimuths_deg: Mapping[int, float]
    ) -> dict[int, Floats]:
        """Take one step of float32 (samples, 2), and the sources in it, by number.

        Each gets a step of mono audio, 16 ms late, at a gain that brings the mixture's recent peaks
        to the level of speech. One that was not in the step before gets `LOOK_BACK_STEPS` more.
        """
        spectra = self._stft.push(audio) * _AUDIBLE
        self._past.append(spectra)
        power = float(np.vdot(spectra, spectra).real) / spectra.size
        self._peak_power = max(power, _PEAK_RETAINED * self._peak_power, 1e-20)
        going_on = {n: self._outputs[n] for n in azimuths_deg if n in self._outputs}
        self._outputs = dict(going_on)
        if not azimuths_deg:
            return {}
        if len(going_on) < len(azimuths_deg):
            spectra = np.concatenate(self._past, axis=1)
        masks = self._masks(spectra, head, azimuths_deg)
        spectra = spectra * (_LEVEL / self._peak_power**0.5)

        separated = {}
        for (number, azimuth_deg), mask in zip(azimuths_deg.items(), masks, strict=False):
            ear = spectra[int(azimuth_deg < 0)]
            if number in going_on:
                mask, ear = mask[-_FRAMES:], ear[-_FRAMES:]
            else:
                self._outputs[number] = InverseStft(_FRAME_SAMPLES, _HOP_SAMPLES)
            # Squared, a mask harms the voice a little and lets much less of its rivals through.
            separated[number] = self._outputs[number].push(ear * (mask * mask))
        return separated

    def _masks(self, spectra: Complexes, head: Head, azimuths_deg: Mapping[int, float]) -> Floats:
        """Return (classes, frames, bins), the background last, and learn from the newest step."""
        products = outer_products(spectra)
        products /= products[0] + products[1] + 1e-30
        places = [*map(self._place, azimuths_deg, azimuths_deg.values()), self._background]
        direct = head.toward(np.array([*azimuths_deg.values()]), _DIFFUSE_SHARE)
        priors = np.concatenate([direct, head.diffuse[:, None]], axis=1)
        learned = np.stack([place.covariance for place in places], axis=1)
        forms = inverse_form(with_unit_determinant(_PRIOR_FRAMES * priors + learned))
        distances = np.einsum("ckf,ctf->ktf", forms, products) + 1e-9

        masks = posterior(distances, np.ones(1, np.float32))
        for _ in range(_PASSES):
            # A point tends to belong to whatever holds its frame, and the frequencies around it.
            around = masks.sum(axis=1) @ _NEARBY / masks.shape[1]
            masks = posterior(distances, around[:, None] + (masks @ _VOICE_BAND)[..., None] + 1e-6)

        newest = masks[:, -_FRAMES:]
        heard = np.einsum("ktf,ctf->kcf", newest / distances[:, -_FRAMES:], products[:, -_FRAMES:])
        heard *= (newest.sum(axis=1) / (heard[:, 0] + heard[:, 1] + 1e-20))[:, None]
        for place, covariance in zip(places, heard, strict=True):
            place.covariance = _RETAINED * place.covariance + covariance
        return masks

    def _place(self, number: int, azimuth_deg: float) -> _Place:
        place = self._places.pop(number, None)
        if place is None or abs(wrap_deg(azimuth_deg - place.azimuth_deg)) > _MOVED_DEG:
            place = _Place(azimuth_deg)
        self._places[number] = place
        if len(self._places) > _MOST_REMEMBERED:
            del self._places[next(iter(self._places))]
        return place
