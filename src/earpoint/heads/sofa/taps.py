"""Impulse responses from each form in which SOFA stores a filter."""

from dataclasses import dataclass

import numpy as np

from earpoint.audio.convolution import fft_size
from earpoint.audio.limits import check_sample_rate
from earpoint.heads.cues import lead
from earpoint.heads.sofa.container import MAX_DIRECTIONS, MAX_SAMPLES, MAX_VALUES, Container
from earpoint.util.arrays import Complexes, Floats, Integers

_FIR, _REAL, _IMAGINARY, _SECTIONS = "Data.IR", "Data.Real", "Data.Imag", "Data.SOS"
_MAX_DELAY_S = 1.0
_MAX_SECTIONS = 200
_MAX_TRANSFER_BINS = 1 << 16
_COARSEST_STEP_HZ = 62.5
_SECTIONS_RING_S = 0.02
_LEAD_SAMPLES = 32


@dataclass(frozen=True)
class Storage:
    """How a file's filters are stored. `emitter_axis` is None where there is no such axis."""

    variable: str
    measurements: int
    receivers: int
    emitters: int
    length: int
    emitter_axis: int | None

    @property
    def holds_spectra(self) -> bool:
        return self.variable == _REAL


@dataclass(frozen=True)
class Selection:
    """The filters to read: a measurement and an emitter for each direction, and the two ears."""

    measurements: Integers
    emitters: Integers
    ears: tuple[int, int]


def read_storage(sofa: Container) -> Storage:
    """Find the filters and check their declared size, without reading them."""
    convention = sofa.text("SOFAConventions")
    variable = next((name for name in (_FIR, _REAL, _SECTIONS) if name in sofa), None)
    if variable is None or any(word in convention for word in ("Headphone", "Directivity")):
        raise sofa.refusal(
            f"holds {convention or 'HDF5'} data, not a head's responses to sources around it",
            "use a SOFA file of head or binaural room responses",
        )
    shape = sofa.shape(variable)
    if len(shape) == 3:
        storage = Storage(variable, shape[0], shape[1], 1, shape[2], None)
    elif len(shape) == 4:
        emitters_first = convention == "MultiSpeakerBRIR" or sofa.text("DataType") == "FIRE"
        axis = 2 if emitters_first else 3
        storage = Storage(variable, shape[0], shape[1], shape[axis], shape[5 - axis], axis)
    else:
        raise sofa.refusal(f"{variable} is shaped {shape}, not (measurements, ears, samples)")
    sofa.limit("a set", storage.measurements * storage.emitters, MAX_DIRECTIONS, "directions")
    sofa.limit("responses", storage.length, MAX_SAMPLES, "samples")
    return storage


def read_taps(
    sofa: Container, storage: Storage, selection: Selection, *, conjugate: bool = False
) -> tuple[Floats, float]:
    """Return float32 (directions, samples, 2) with every delay inside, and the sample rate."""
    _check_size(sofa, len(selection.measurements), storage.length)
    stored = _read_filters(sofa, storage.variable, storage, selection)
    with np.errstate(all="ignore"):
        if storage.holds_spectra:
            if sofa.shape(_IMAGINARY) != sofa.shape(_REAL):
                raise sofa.refusal(f"{_REAL} and {_IMAGINARY} differ in shape")
            imaginary = _read_filters(sofa, _IMAGINARY, storage, selection)
            taps, rate_hz = _from_transfer_functions(
                sofa, stored + (-1j if conjugate else 1j) * imaginary
            )
        else:
            rate_hz = _sample_rate_hz(sofa)
            taps = stored if storage.variable == _FIR else _from_sections(sofa, stored, rate_hz)
        if "Data.Delay" in sofa:
            taps = _delayed(sofa, taps, _delays(sofa, storage, selection, rate_hz))
        return np.ascontiguousarray(taps.transpose(0, 2, 1), np.float32), rate_hz


def _check_size(sofa: Container, directions: int, samples: int) -> None:
    sofa.limit("a horizontal plane", 2 * directions * samples, MAX_VALUES, "values")


def _read_filters(sofa: Container, variable: str, storage: Storage, selection: Selection) -> Floats:
    """Return (directions, 2, length), reading nothing but the selected filters."""
    filters = np.empty((len(selection.measurements), 2, storage.length), np.float32)
    for emitter in np.unique(selection.emitters):
        places = np.flatnonzero(selection.emitters == emitter)
        places = places[np.argsort(selection.measurements[places])]
        rest: list[slice | int] = [slice(None)]
        if storage.emitter_axis is not None:
            rest.insert(storage.emitter_axis - 2, int(emitter))
        for side, receiver in enumerate(selection.ears):
            rows = selection.measurements[places]
            filters[places, side] = sofa.read_part(variable, rows, receiver, *rest)
    return filters


def _sample_rate_hz(sofa: Container) -> float:
    rates_hz = np.unique(sofa.read("Data.SamplingRate"))
    if len(rates_hz) > 1:
        raise sofa.refusal(f"mixes sample rates from {rates_hz[0]:g} to {rates_hz[-1]:g} Hz")
    check_sample_rate(float(rates_hz[0]), sofa.name)
    return float(rates_hz[0])


def _from_transfer_functions(sofa: Container, spectra: Complexes) -> tuple[Floats, float]:
    frequencies_hz = sofa.read("N", MAX_SAMPLES).ravel()
    steps_hz = np.diff(frequencies_hz)
    if len(frequencies_hz) != spectra.shape[2] or not len(steps_hz) or not np.all(steps_hz > 0):
        raise sofa.refusal("the variable N does not list the transfer functions' frequencies")
    rate_hz = 2 * float(frequencies_hz[-1])
    check_sample_rate(rate_hz, sofa.name)

    # Simulations often leave out 0 Hz, or space their frequencies unevenly.
    if frequencies_hz[0] != 0 or not np.allclose(steps_hz, steps_hz[0], rtol=1e-3):
        sofa.limit("uneven spectra", len(frequencies_hz), _MAX_TRANSFER_BINS, "frequencies")
        step_hz = min(float(np.median(steps_hz)), _COARSEST_STEP_HZ)
        steps = round(min(frequencies_hz[-1] / step_hz, _MAX_TRANSFER_BINS))
        _check_size(sofa, len(spectra), 2 * steps)
        spectra = _resampled(spectra, frequencies_hz, np.linspace(0, frequencies_hz[-1], steps + 1))
    taps = np.fft.irfft(spectra)

    # Phase referred to the head's centre makes the near ear early: it wraps around to the end.
    energy = np.sum(taps**2, axis=(0, 1))
    quarter = len(energy) // 4
    if energy[len(energy) - quarter :].sum() > 0.01 * energy.sum():
        taps = np.roll(taps, quarter - int(energy.argmax()), axis=2)
    return taps, rate_hz


def _resampled(spectra: Complexes, frequencies_hz: Floats, even_hz: Floats) -> Complexes:
    """Interpolate gain and phase, without the delay that all of the responses share."""
    steps_hz = np.diff(frequencies_hz)
    turns = np.nansum(spectra[..., 1:] * spectra[..., :-1].conj(), axis=(0, 1))
    finest = int(steps_hz.argmin())
    slope = np.full(spectra.shape[:2], np.angle(turns[finest]) / steps_hz[finest])

    # Over a wide step a delay turns the phase many times; the octave below says how many.
    phase = np.angle(spectra).astype(float)
    octaves_below = np.searchsorted(frequencies_hz, frequencies_hz / 2)
    for k in range(1, len(frequencies_hz)):
        expected = phase[..., k - 1] + slope * steps_hz[k - 1]
        phase[..., k] -= 2 * np.pi * np.round((phase[..., k] - expected) / (2 * np.pi))
        low = min(octaves_below[k], k - 1)
        slope = (phase[..., k] - phase[..., low]) / (frequencies_hz[k] - frequencies_hz[low])
    phase -= np.nanmedian(phase[..., -1] - phase[..., 0]) / np.ptp(frequencies_hz) * frequencies_hz

    gain, phase = (
        np.apply_along_axis(lambda row: np.interp(even_hz, frequencies_hz, row), 2, part)
        for part in (np.abs(spectra), phase)
    )
    resampled: Complexes = gain * np.exp(1j * phase)
    return resampled


def _from_sections(sofa: Container, coefficients: Floats, rate_hz: float) -> Floats:
    if coefficients.shape[2] % 6:
        raise sofa.refusal(f"{_SECTIONS} does not hold six coefficients for each section")
    sofa.limit("filters", coefficients.shape[2] // 6, _MAX_SECTIONS, "sections")
    size = fft_size(round(_SECTIONS_RING_S * rate_hz))
    _check_size(sofa, len(coefficients), size)
    unit_delays = lead(-np.arange(3.0), np.fft.rfftfreq(size))
    spectra = np.ones((len(coefficients), 2, size // 2 + 1), complex)
    for section in np.split(coefficients, coefficients.shape[2] // 6, axis=2):
        spectra *= (section[..., :3] @ unit_delays) / (section[..., 3:] @ unit_delays)
    return np.fft.irfft(spectra)


def _delays(sofa: Container, storage: Storage, selection: Selection, rate_hz: float) -> Floats:
    """Return each ear's delay in samples, beyond the one that all share: (directions, 2)."""
    stored = sofa.read("Data.Delay", 16 * MAX_DIRECTIONS)
    if not stored.any():
        return np.zeros((len(selection.measurements), 2))
    full_shape = (storage.measurements, storage.receivers, storage.emitters)
    stored = np.atleast_3d(np.atleast_2d(stored))
    if stored.ndim > 3 or any(
        size not in (1, full) for size, full in zip(stored.shape, full_shape, strict=True)
    ):
        raise sofa.refusal(f"Data.Delay is shaped {stored.shape}, unlike the responses")
    chosen = np.broadcast_to(stored, full_shape)[selection.measurements, :, selection.emitters]
    delays: Floats = chosen[:, selection.ears]
    if not np.ptp(delays) <= _MAX_DELAY_S * rate_hz:
        raise sofa.refusal(f"Data.Delay is not a number of samples under {_MAX_DELAY_S:g} s")
    delays -= delays.min()
    return delays


def _delayed(sofa: Container, taps: Floats, delays: Floats) -> Floats:
    if not delays.any():
        return taps
    # A fractional delay rings on both sides.
    margin = _LEAD_SAMPLES if np.any(delays % 1) else 0
    length = taps.shape[2] + int(np.ceil(delays.max())) + 2 * margin
    _check_size(sofa, len(taps), length)
    size = fft_size(length)
    delayed = np.empty((len(taps), 2, length), np.float32)
    for direction, (pair, delay) in enumerate(zip(taps, delays + margin, strict=True)):
        shift = lead(-delay, np.fft.rfftfreq(size))
        delayed[direction] = np.fft.irfft(np.fft.rfft(pair, size) * shift, size)[:, :length]
    return delayed
