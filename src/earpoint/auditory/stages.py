"""The stages after the ear, and the whole chain. Each carries its state from call to call."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from earpoint.auditory import kernels
from earpoint.auditory.cochlea import Drnl
from earpoint.auditory.ear import Ear
from earpoint.auditory.inputs import SAMPLE_RATE_HZ, checked_rate, checked_signal
from earpoint.auditory.lanes import Stages, new_banks
from earpoint.util.arrays import Floats

_HAIR_CUTOFF_HZ = 2000.0
_MSO_CUTOFF_HZ = 1100.0
_TIME_CONSTANTS_S = {"lso_input_decay": 1e-4, "lso_decay": 6e-3, "mso_decay": 1 / (2 * np.pi * 64)}
_LSO_DELAY_US, _MSO_DELAY_US = 200, 300
_NOISE_SD = np.array([[0.0126], [0.08]], np.float32)  # LSO, MSO
_NOISE_CHUNK_SAMPLES = 1024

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
    return {"hair_lowpass": hair, "mso_lowpass_pole": pole, "mso_lowpass_pair": pair, **decays}


class Chain:
    """Consecutive stages, fused in one run of the kernel. Every public stage is one of these."""

    def __init__(
        self, stages: Stages, bands: int | Drnl, sample_rate_hz: float, noise_seed: Seed = None
    ) -> None:
        coefficients = _neural_coefficients(checked_rate(sample_rate_hz))
        if isinstance(bands, Drnl):
            coefficients = coefficients | bands.coefficients(sample_rate_hz)
            bands = len(bands.centres_hz)
        self._stages, self._bands = stages, bands
        self._banks = new_banks(bands, coefficients)
        self._delays = (
            int(_LSO_DELAY_US * sample_rate_hz / 1e6),
            int(_MSO_DELAY_US * sample_rate_hz / 1e6),
        )
        self._noise = None if noise_seed is None else np.random.default_rng(noise_seed)
        self._clock = 0

    def run(self, source: Floats, name: str, *, keep_signals: bool) -> tuple[Floats, Floats]:
        """Return the last one-ear stage's output, if kept, and the LSO's and MSO's, if run.

        Both are (samples, 2, bands). The cochlea takes (samples, 2), later stages all bands.
        """
        if Stages.COCHLEA in self._stages:
            source = checked_signal(source, name, 2)[:, :, None]
        else:
            source = checked_signal(source, name, 2, self._bands)
        signals = np.empty((len(source) * keep_signals, 2, self._bands))
        olives = np.empty((len(source) * (Stages.OLIVES in self._stages), 2, self._bands))
        kernels.run_stages(
            self._banks, int(self._stages), self._clock, self._delays, source, signals, olives
        )
        self._clock += len(source)
        if self._noise is not None:
            for start in range(0, len(olives), _NOISE_CHUNK_SAMPLES):
                chunk = olives[start : start + _NOISE_CHUNK_SAMPLES]
                chunk += _NOISE_SD * self._noise.standard_normal(chunk.shape, np.float32)
        return signals, olives


class Cochlea:
    """The DRNL filterbank of both ears; `drnl` defaults to 27 human bands."""

    def __init__(self, drnl: Drnl | None = None, sample_rate_hz: float = SAMPLE_RATE_HZ) -> None:
        drnl = drnl or Drnl.human()
        self.centres_hz = drnl.centres_hz
        self._chain = Chain(Stages.COCHLEA, drnl, sample_rate_hz)

    def process(self, stapes_m_per_s: Floats) -> Floats:
        """Turn stapes velocity, (samples, 2), into basilar velocity, (samples, 2, bands), m/s."""
        return self._chain.run(stapes_m_per_s, "stapes_m_per_s", keep_signals=True)[0]


class HairCells:
    """Half-wave rectification, then five first-order low-passes: 3 dB down near 770 Hz."""

    def __init__(self, bands: int = 27, sample_rate_hz: float = SAMPLE_RATE_HZ) -> None:
        self._chain = Chain(Stages.HAIR_CELLS, bands, sample_rate_hz)

    def process(self, basilar_m_per_s: Floats) -> Floats:
        """Turn basilar velocity into the hair cells' output: both (samples, 2, bands), m/s."""
        return self._chain.run(basilar_m_per_s, "basilar_m_per_s", keep_signals=True)[0]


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
        """Compare the ears' hair cells, (samples, 2, bands) in m/s, band by band."""
        _, olives = self._chain.run(hair_cells_m_per_s, "hair_cells_m_per_s", keep_signals=False)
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
        self._chain = Chain(~Stages(0), drnl, sample_rate_hz, noise_seed)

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
        _, olives = self._chain.run(self._ear.process(pressure_pa), "stapes", keep_signals=False)
        return Lateralization(olives[:, 0], olives[:, 1])

    def process_with_hair_cells(self, pressure_pa: Floats) -> tuple[Lateralization, Floats]:
        """Do as `process`, and also return the hair cells' output, (samples, 2, bands) in m/s."""
        hair, olives = self._chain.run(self._ear.process(pressure_pa), "stapes", keep_signals=True)
        return Lateralization(olives[:, 0], olives[:, 1]), hair
