"""A head as interaural cues, the form in which directions can be interpolated."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from earpoint.angles import arc_to_nearest_deg, covers_circle, fold_deg, mirror_deg
from earpoint.util.arrays import Complexes, Floats

_DELAY_STEP_S = 4e-6
# Coarse and fine lags add up to every step within 3 ms, which is microphones a metre apart.
_FINE_LAGS_S = np.arange(50) * _DELAY_STEP_S
_COARSE_LAGS_S = np.arange(-750, 750, 50) * _DELAY_STEP_S
_DELAY_BAND_HZ = (100.0, 8000.0)
# Above this, paths round both sides of the head compete and the correlation peak hops.
_DELAY_CORNER_HZ = 2500.0


def unit_phasor(values: Complexes) -> Complexes:
    """Keep only the phase."""
    phasor: Complexes = np.exp(1j * np.angle(values))
    return phasor


def best_delays_s(cross: Complexes, frequencies_hz: Floats) -> Floats:
    """Find how far the left ear leads, from (directions, bins) cross-spectra of any weighting."""
    band = (frequencies_hz >= _DELAY_BAND_HZ[0]) & (frequencies_hz <= _DELAY_BAND_HZ[1])
    weighted = cross[:, band] / (1 + (frequencies_hz[band] / _DELAY_CORNER_HZ) ** 2)
    fine = lead(-_FINE_LAGS_S, frequencies_hz[band]).T
    coarse = lead(-_COARSE_LAGS_S, frequencies_hz[band])
    correlation = np.hstack([((weighted * shift) @ fine).real.copy() for shift in coarse])
    delays_s: Floats = np.add.outer(_COARSE_LAGS_S, _FINE_LAGS_S).ravel()[correlation.argmax(1)]
    return delays_s


def lead(delays_s: Floats, frequencies_hz: Floats) -> Complexes:
    """Return the (delays, bins) phase of a signal that comes earlier by each delay."""
    phase: Complexes = np.exp(2j * np.pi * np.outer(delays_s, frequencies_hz))
    return phase


def path_round_sphere(lateral_deg: Floats) -> Floats:
    """Woodworth's law: the path difference in radii where sound goes round a solid head."""
    path: Floats = np.radians(lateral_deg) + np.sin(np.radians(lateral_deg))
    return path


@dataclass(frozen=True)
class Cues:
    """What a head does to sound from each direction.

    Attributes
    ----------
    azimuths_deg : (directions,)
    frequencies_hz : (bins,)
    delays_s : (directions,)
        How far the left ear leads.
    remainder : (directions, bins)
        The phase of left over right once that delay is removed.
    levels_db : (directions, bins, 2)
    """

    azimuths_deg: Floats
    frequencies_hz: Floats
    delays_s: Floats
    remainder: Complexes
    levels_db: Floats

    @classmethod
    def from_cross_spectra(
        cls, azimuths_deg: Floats, frequencies_hz: Floats, cross: Complexes, levels_db: Floats
    ) -> Self:
        """Split cross-spectra, weighted by how far each bin is trusted, into delay and rest."""
        delays_s = best_delays_s(cross, frequencies_hz)
        remainder = cross * lead(-delays_s, frequencies_hz)
        return cls(azimuths_deg, frequencies_hz, delays_s, remainder, levels_db)

    @property
    def phase(self) -> Complexes:
        """The whole interaural phase, as (directions, bins) unit phasors."""
        return unit_phasor(self.remainder) * lead(self.delays_s, self.frequencies_hz)

    @property
    def level_difference_db(self) -> Floats:
        return self.levels_db[..., 0] - self.levels_db[..., 1]

    def at(self, azimuths_deg: Floats, *, linear: bool = False) -> Self:
        """Interpolate. A side that was not measured, such as the back, mirrors one that was."""
        between = partial(self._between, azimuths_deg, linear)
        remainder = unit_phasor(self.remainder)
        law = np.linalg.lstsq(self._sphere_law(self.azimuths_deg), self.delays_s)[0]
        departures_s = self.delays_s - self._sphere_law(self.azimuths_deg) @ law
        return type(self)(
            azimuths_deg,
            self.frequencies_hz,
            self._sphere_law(azimuths_deg) @ law + between(departures_s),
            between(remainder.real) + 1j * between(remainder.imag),
            between(self.levels_db),
        )

    def _sphere_law(self, azimuths_deg: Floats) -> Floats:
        """Woodworth's delay up to a factor. It carries the delay across gaps and past the ends."""
        path = path_round_sphere(fold_deg(azimuths_deg))
        return np.stack([path, np.ones_like(path)], axis=1)

    def _between(self, azimuths_deg: Floats, linear: bool, values: Floats) -> Floats:
        from scipy.interpolate import PchipInterpolator, make_interp_spline

        known_deg = self.azimuths_deg
        if not covers_circle(known_deg):
            twins_deg = mirror_deg(known_deg)
            unmeasured = arc_to_nearest_deg(twins_deg, known_deg) > 4
            known_deg = np.concatenate([known_deg, twins_deg[unmeasured]])
            values = np.concatenate([values, values[unmeasured]])
        known_deg, order = np.unique(known_deg % 360, return_index=True)
        # Two more points at each end make the curve close smoothly on itself.
        laps, index = np.divmod(np.arange(-2, len(order) + 2), len(order))
        points = known_deg[index] + 360 * laps, values[order[index]]
        curve = make_interp_spline(*points, k=1) if linear else PchipInterpolator(*points)
        interpolated: Floats = curve(azimuths_deg % 360)
        return interpolated
