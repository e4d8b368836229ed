"""The stages after the ear, and the whole chain. Each carries its state from call to call."""

from copy import copy
from functools import lru_cache
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from earpoint.auditory import kernels
from earpoint.auditory.cochlea import Drnl
from earpoint.auditory.ear import Ear
from earpoint.auditory.inputs import SAMPLE_RATE_HZ, checked_rate, checked_signal
from earpoint.auditory.lanes import BANK, TILE_SAMPLES, Stages
from earpoint.util.arrays import Floats
from earpoint.util.lanes import new_banks, new_records

_HAIR_CUTOFF_HZ = 2000.0
_MSO_CUTOFF_HZ = 1100.0
_TIME_CONSTANTS_S = {"lso_input_decay": 1e-4, "lso_decay": 6e-3, "mso_decay": 1 / (2 * np.pi * 64)}
_LSO_DELAY_US, _MSO_DELAY_US = 200, 300
_NOISE_SD = np.array([[0.0126], [0.08]], np.float32)  # LSO, MSO
_NOISE_CHUNK_SAMPLES = 1024
_ALL_STAGES = Stages.COCHLEA | Stages.HAIR_CELLS | Stages.OLIVES

Seed = int | np.random.Generator | None


class Lateralization(NamedTuple):
    """Both olives' output, each (samples, bands): -1 is left and **+1 is right**."""

    lso: Floats
    mso: Floats


@lru_cache(maxsize=8)
def _neural_coefficients(sample_rate_hz: float) -> dict[str, Floats]:
    """Return what the hair cells and olives need, the same in every band."""
    from scipy import signal

    def lowpass(order: int, cutoff_hz: float) -> Floats:
        sections = signal.butter(order, cutoff_hz, fs=sample_rate_hz, output="sos")
        return np.asarray(sections)[:, [0, 1, 2, 4, 5], None]

    (hair,) = lowpass(1, _HAIR_CUTOFF_HZ)
    pole, pair = lowpass(3, _MSO_CUTOFF_HZ)
    decays = {name: np.exp([-1 / (sample_rate_hz * s)]) for name, s in _TIME_CONSTANTS_S.items()}
    return {
        "hair_lowpass": _section(hair),
        "hair_gain": hair[0] ** 5,
        "mso_lowpass_pole": _section(pole),
        "mso_lowpass_pair": _section(pair),
        "mso_gain": pole[0] * pair[0],
        **decays,
    }


def _cochlear_coefficients(drnl: Drnl, sample_rate_hz: float) -> dict[str, Floats]:
    """Gather each cascade's gains into one, which spares every section a multiplication."""
    given = drnl.coefficients(sample_rate_hz)
    filters = {name: biquad for name, biquad in given.items() if not name.endswith("gain")}
    b0 = {name: biquad[0] for name, biquad in filters.items()}
    return given | {
        **{name: _section(biquad) for name, biquad in filters.items()},
        "linear_gain": drnl.linear_gain * b0["linear_gammatone"] ** 2 * b0["linear_lowpass"] ** 4,
        "nonlinear_gammatone_gain": b0["nonlinear_gammatone"] ** 3,
        "nonlinear_gain": b0["nonlinear_gammatone"] ** 3 * b0["nonlinear_lowpass"] ** 3,
    }


def _section(biquad: Floats) -> Floats:
    b0, b1, _, a1, a2 = biquad
    return np.stack([b1 / b0, a1, a2])


def _generator(seed: Seed) -> np.random.Generator | None:
    return None if seed is None else np.random.default_rng(seed)


class Chain:
    """Consecutive stages, fused in one run of the kernel. Every public stage is one of these."""

    def __init__(
        self, stages: Stages, bands: int | Drnl, sample_rate_hz: float, noise_seed: Seed = None
    ) -> None:
        coefficients = _neural_coefficients(checked_rate(sample_rate_hz))
        if isinstance(bands, Drnl):
            coefficients = coefficients | _cochlear_coefficients(bands, sample_rate_hz)
            bands = len(bands.centres_hz)
        self._stages, self._bands = stages, bands
        self._olives = [Stages.LSO in stages, Stages.MSO in stages]
        self._banks = new_banks(bands, BANK, coefficients)
        self._delays = (
            int(_LSO_DELAY_US * sample_rate_hz / 1e6),
            int(_MSO_DELAY_US * sample_rate_hz / 1e6),
        )
        self._noise = _generator(noise_seed)
        self._clock = 0
        self._unfinished: Floats = np.empty((0, 2, 1 if Stages.COCHLEA in stages else bands))

    def twin(self, noise_seed: Seed) -> Self:
        """Return a copy with noise of its own. It is far quicker to make than a new chain."""
        twin = copy(self)
        twin._banks, twin._noise = self._copied_banks(), _generator(noise_seed)
        return twin

    def run(self, source: Floats, name: str, *, samples_per_row: int) -> tuple[Floats, Floats]:
        """Return the last one-ear stage's output, (rows, 2, bands), and (samples, olives, bands).

        The cochlea takes (samples, 2), and later stages all bands. A row is one sample, or the sum
        of whole tiles. With `samples_per_row` at 0 there are no rows.
        """
        if Stages.COCHLEA in self._stages:
            source = checked_signal(source, name, 2)[:, :, None]
        else:
            source = checked_signal(source, name, 2, self._bands)
        # A tile that the last call left unfinished was run on a copy, and now runs again.
        wanted = slice(len(self._unfinished), len(self._unfinished) + len(source))
        whole, spare = wanted.stop - wanted.stop % TILE_SAMPLES, -wanted.stop % TILE_SAMPLES
        if wanted.start or spare:
            source = np.concatenate(
                [self._unfinished, source, np.zeros((spare, *source.shape[1:]))]
            )
        signals = np.empty((samples_per_row and len(source) // samples_per_row, 2, self._bands))
        olives = np.empty((len(source), sum(self._olives), self._bands))
        self._advance(self._banks, source[:whole], signals[:whole], olives[:whole])
        self._clock, self._unfinished = self._clock + whole, source[whole : wanted.stop].copy()
        if spare:
            self._advance(self._copied_banks(), source[whole:], signals[whole:], olives[whole:])
        self._add_noise(olives[wanted])
        return signals[wanted], olives[wanted]

    def _copied_banks(self) -> NDArray[Any]:
        banks = new_records(len(self._banks), BANK)
        banks.view(np.uint8)[:] = self._banks.view(np.uint8)
        return banks

    def _advance(self, banks: NDArray[Any], *arrays: Floats) -> None:
        kernels.run_stages(banks, int(self._stages), self._clock, self._delays, *arrays)

    def _add_noise(self, olives: Floats) -> None:
        """Draw for both olives, so that one's noise is the same whether or not the other runs."""
        if self._noise is not None:
            for start in range(0, len(olives), _NOISE_CHUNK_SAMPLES):
                chunk = olives[start : start + _NOISE_CHUNK_SAMPLES]
                noise = self._noise.standard_normal((len(chunk), 2, self._bands), np.float32)
                chunk += (_NOISE_SD * noise)[:, self._olives]


class Cochlea:
    """The DRNL filterbank of both ears; `drnl` defaults to 27 human bands."""

    def __init__(self, drnl: Drnl | None = None, sample_rate_hz: float = SAMPLE_RATE_HZ) -> None:
        drnl = drnl or Drnl.human()
        self.centres_hz = drnl.centres_hz
        self._chain = Chain(Stages.COCHLEA, drnl, sample_rate_hz)

    def process(self, stapes_m_per_s: Floats) -> Floats:
        """Turn stapes velocity, (samples, 2) in m/s, into that of the basilar membrane.

        Returns
        -------
        ndarray
            (samples, 2, bands), in m/s.

        Examples
        --------
        >>> cochlea, times_s = Cochlea(), np.arange(4410)[:, None] / 44_100
        >>> basilar = cochlea.process(1e-8 * np.sin(2 * np.pi * 500 * times_s) * [1, 1])
        >>> print(cochlea.centres_hz[basilar[:, 0].std(axis=0).argmax()].round(-2))
        500.0
        """
        return self._chain.run(stapes_m_per_s, "stapes_m_per_s", samples_per_row=1)[0]


class HairCells:
    """Half-wave rectification, then five first-order low-passes: 3 dB down near 770 Hz."""

    def __init__(self, bands: int = 27, sample_rate_hz: float = SAMPLE_RATE_HZ) -> None:
        self._chain = Chain(Stages.HAIR_CELLS, bands, sample_rate_hz)

    def process(self, basilar_m_per_s: Floats) -> Floats:
        """Turn basilar velocity, (samples, 2, bands) in m/s, into the hair cells' output.

        Returns
        -------
        ndarray
            (samples, 2, bands), in m/s.

        Examples
        --------
        >>> float(HairCells(bands=1).process(np.full((441, 2, 1), -1e-6)).max())
        0.0
        """
        return self._chain.run(basilar_m_per_s, "basilar_m_per_s", samples_per_row=1)[0]


class SuperiorOlives:
    """The lateral olive (LSO), led by level differences, and the medial (MSO), led by time.

    Parameters
    ----------
    noise_seed
        Turns the internal noise on: Gaussian, with an SD of 0.0126 (LSO) and 0.08 (MSO).
    """

    def __init__(
        self, bands: int = 27, sample_rate_hz: float = SAMPLE_RATE_HZ, *, noise_seed: Seed = None
    ) -> None:
        self._chain = Chain(Stages.OLIVES, bands, sample_rate_hz, noise_seed)

    def process(self, hair_cells_m_per_s: Floats) -> Lateralization:
        """Compare the ears' hair cells, (samples, 2, bands) in m/s, band by band.

        Returns
        -------
        Lateralization

        Examples
        --------
        >>> louder_on_the_right = np.full((441, 2, 1), [[1e-6], [2e-6]])
        >>> bool(SuperiorOlives(bands=1).process(louder_on_the_right).lso[-1, 0] > 0)
        True
        """
        _, olives = self._chain.run(hair_cells_m_per_s, "hair_cells_m_per_s", samples_per_row=0)
        return Lateralization(olives[:, 0], olives[:, 1])


class AuditoryModel:
    """`Ear`, `Cochlea`, `HairCells` and `SuperiorOlives` in one fast pass, with their options."""

    def __init__(
        self,
        drnl: Drnl | None = None,
        sample_rate_hz: float = SAMPLE_RATE_HZ,
        *,
        outer_ear: bool = True,
        noise_seed: Seed = None,
    ) -> None:
        drnl = drnl or Drnl.human()
        self.centres_hz = drnl.centres_hz
        self._ear = Ear(sample_rate_hz, outer_ear=outer_ear)
        self._chain = Chain(_ALL_STAGES, drnl, sample_rate_hz, noise_seed)

    def process(self, pressure_pa: Floats) -> Lateralization:
        """Turn pressure at the ears, (samples, 2) in Pa, into each band's lateralization.

        Returns
        -------
        Lateralization

        Examples
        --------
        >>> AuditoryModel().process(np.zeros((441, 2))).lso.shape
        (441, 27)
        """
        _, olives = self._chain.run(self._ear.process(pressure_pa), "stapes", samples_per_row=0)
        return Lateralization(olives[:, 0], olives[:, 1])

    def process_with_hair_cells(self, pressure_pa: Floats) -> tuple[Lateralization, Floats]:
        """Do as `process`, and also return the hair cells' output.

        Returns
        -------
        tuple of Lateralization and ndarray
            The array is (samples, 2, bands), in m/s.

        Examples
        --------
        >>> olives, hair_cells = AuditoryModel().process_with_hair_cells(np.zeros((441, 2)))
        >>> olives.mso.shape, hair_cells.shape
        ((441, 27), (441, 2, 27))
        """
        hair, olives = self._chain.run(self._ear.process(pressure_pa), "stapes", samples_per_row=1)
        return Lateralization(olives[:, 0], olives[:, 1]), hair
