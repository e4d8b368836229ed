"""From two ears' blocks to their cues in each auditory band, over time or as a whole."""

import math
from collections.abc import Iterable, Iterator
from typing import Annotated, Any, NamedTuple

import numpy as np

from earpoint.audio.hops import HopCutter
from earpoint.audio.span import SpanOptions
from earpoint.auditory.cochlea import erb_centres_hz
from earpoint.binaural import kernels
from earpoint.errors import EarpointError
from earpoint.util.arrays import Floats
from earpoint.util.lanes import LANES, new_banks, new_records
from earpoint.util.options import Option

# All sound is analysed at a multiple of this rate, with three samples to the top band's period.
_RATE_HZ = 24_000
_SAMPLES_PER_PERIOD = 3
# Recorders and resamplers cut above this share of half the sample rate.
_PASSBAND_SHARE = 0.9
_ERB_AT_ZERO_HZ, _ERB_PER_HZ = 24.7, 0.108
_BANDWIDTH_ERBS = 1.019
# Silence around the sound: before it for the resampler, and after it for the filters to ring out.
_LEAD_S, _RING_S = 0.005, 0.15
_CHUNK_S = 0.1
# Rounding must not carry a lag past its limit, nor antiphase round to -180 degrees.
_LAG_MARGIN = 0.25
_ANTIPHASE_BELOW_DEG = -179.999


class CueOptions(SpanOptions, total=False):
    """Each is a keyword of `cues`, and a flag."""

    low_hz: Annotated[
        float, Option("no band is centred below this", default=100.0, bounds=(20, 20_000))
    ]
    high_hz: Annotated[
        float, Option("no band is centred above this", default=8000.0, bounds=(20, 20_000))
    ]
    window_s: Annotated[
        float,
        Option(
            "the length of the Hann window in seconds; rows come twice as often",
            default=0.02,
            bounds=(0.002, 1),
            flag=("--window", "SECONDS"),
        ),
    ]
    max_itd_s: Annotated[
        float,
        Option(
            "the longest time difference to look for, in seconds",
            default=0.0011,
            bounds=(0.0001, 0.01),
            flag=("--max-itd", "SECONDS"),
        ),
    ]


class BandCues(NamedTuple):
    """Each is (rows, bands). `BinauralCues` defines them."""

    itd_s: Floats
    ild_db: Floats
    coherence: Floats
    ipd_deg: Floats
    level_db: Floats


class Analysis:
    """The bands, window and lags for sounds at one sample rate. `options` must be settled."""

    def __init__(self, options: CueOptions, sample_rate_hz: float, name: str) -> None:
        low_hz, high_hz = options["low_hz"], options["high_hz"]
        if high_hz < low_hz:
            raise EarpointError(
                f"`low_hz` must not lie above `high_hz`; got {low_hz:g} and {high_hz:g} Hz"
            )
        centres_hz, top_hz = erb_centres_hz(low_hz, high_hz), _PASSBAND_SHARE * sample_rate_hz / 2
        self.centres_hz: Floats = centres_hz[centres_hz <= top_hz]
        if not len(self.centres_hz):
            raise EarpointError(
                f"{name}: at {sample_rate_hz:g} Hz it holds no band above {top_hz:g} Hz; "
                "give a lower `low_hz`"
            )
        self._input_rate_hz = sample_rate_hz
        multiple = math.ceil(round(_SAMPLES_PER_PERIOD * self.centres_hz[-1] / _RATE_HZ, 6))
        self._rate_hz = multiple * _RATE_HZ
        self._longest_lag = options["max_itd_s"] * self._rate_hz + _LAG_MARGIN
        self._reach = math.ceil(self._longest_lag / 2)
        self._hop_samples = round(options["window_s"] * self._rate_hz / 2)
        self.hop_s = self._hop_samples / self._rate_hz

    def over_time(self, blocks: Iterable[Floats]) -> Iterator[BandCues]:
        """Yield a row for every `hop_s` of the sound, the first centred on its first sample."""
        hop = self._hop_samples
        window = np.sin(np.pi / 2 * np.arange(0, 2 * hop, kernels.STEP_SAMPLES) / hop) ** 2
        early = math.ceil(_LEAD_S / self.hop_s)
        sound = _Padded(blocks, self._input_rate_hz)
        lead_s = (early + 1) * self.hop_s + self._reach / self._rate_hz
        done = -early
        for sums in self._sums(sound.blocks(lead_s, self.hop_s), window / window.sum(), hop):
            due = math.ceil(round(sound.duration_s / self.hop_s, 6))
            if len(rows := sums[max(-done, 0) : max(due - done, 0)]):
                yield self._read(rows)
            done += len(sums)

    def summary(self, blocks: Iterable[Floats]) -> BandCues:
        """Return one row for the whole sound, in which each moment counts by its energy."""
        hop, sound = round(_CHUNK_S * self._rate_hz), _Padded(blocks, self._input_rate_hz)
        window = np.full(hop // kernels.STEP_SAMPLES, kernels.STEP_SAMPLES / self._rate_hz)
        padded = sound.blocks(_LEAD_S + self._reach / self._rate_hz, _RING_S)
        total: Any = sum(sums.sum(axis=0, dtype=float) for sums in self._sums(padded, window, hop))
        return self._read((total[None] / sound.duration_s).astype(np.float32))

    def _sums(self, blocks: Iterable[Floats], window: Floats, hop_samples: int) -> Iterator[Floats]:
        """Yield (frames, lags, 4, bands): the sums of `kernels.LAG` under each window."""
        window = np.pad(window, (0, -len(window) % kernels.STEPS_PER_PASS)).astype(np.float32)
        span = len(window) * kernels.STEP_SAMPLES + 2 * self._reach
        chunk = hop_samples * max(round(_CHUNK_S * self._rate_hz / hop_samples), 1)
        banks = new_banks(len(self.centres_hz), kernels.BANK, self._gammatones())
        signals = new_records(len(banks) * (span + chunk), kernels.SAMPLE).reshape(len(banks), -1)
        held, lags = 0, 4 * self._reach + 1
        for audio in self._chunks(blocks, chunk, span):
            count = max((held + chunk - span) // hop_samples + 1, 0)
            frames = new_records(len(banks) * count * lags, kernels.LAG)
            frames = frames.reshape(len(banks), count, lags)
            used = count * hop_samples
            for bank, bands, sums in zip(banks, signals, frames, strict=True):
                kernels.filter_bands(audio, bank, bands[held:])
                kernels.correlate(bands, window, hop_samples, sums)
                bands[: held + chunk - used] = bands[used : held + chunk]
            held += chunk - used
            yield np.moveaxis(frames["sums"], 0, -2).reshape(count, lags, 4, len(banks) * LANES)

    def _chunks(self, blocks: Iterable[Floats], samples: int, extra: int) -> Iterator[Floats]:
        """Yield equal chunks at the rate of the analysis, and then `extra` samples of silence."""
        cutter = HopCutter(self._input_rate_hz, self._rate_hz, samples)
        for block in blocks:
            yield from np.ascontiguousarray(cutter.push(block)).reshape(-1, samples, 2)
        yield from np.ascontiguousarray(cutter.flush()).reshape(-1, samples, 2)
        yield from np.zeros((math.ceil(extra / samples), samples, 2), np.float32)

    def _gammatones(self) -> dict[str, Floats]:
        """Hohmann's complex gammatones, scaled so that a tone at the centre keeps its power."""
        widths_hz = _BANDWIDTH_ERBS * (_ERB_AT_ZERO_HZ + _ERB_PER_HZ * self.centres_hz)
        poles = np.exp(2 * np.pi * (1j * self.centres_hz - widths_hz) / self._rate_hz)
        gains = np.sqrt(2) * (1 - np.abs(poles)) ** kernels.ORDER
        return {"pole": np.stack([poles.real, poles.imag]), "gain": gains}

    def _read(self, sums: Floats) -> BandCues:
        bands = len(self.centres_hz)
        lags, coherence = np.full((2, len(sums), bands), np.nan, np.float32)
        kernels.find_peaks(np.ascontiguousarray(sums), self._longest_lag, lags, coherence)
        real, imaginary, *powers = sums[:, 2 * self._reach, :, :bands].swapaxes(0, 1)
        left, right = np.where(np.less(powers, kernels.SILENT_POWER), 0, powers)
        ipd_deg = np.where(np.isnan(coherence), np.nan, np.degrees(np.arctan2(imaginary, real)))
        with np.errstate(divide="ignore", invalid="ignore"):
            ild_db, level_db = 10 * np.log10([left / right, (left + right) / 2])
        ipd_deg[ipd_deg < _ANTIPHASE_BELOW_DEG] = 180
        return BandCues(lags / self._rate_hz, ild_db, coherence, ipd_deg, level_db)


class _Padded:
    """A sound with silence around it, and the `duration_s` of as much as has been read."""

    def __init__(self, blocks: Iterable[Floats], sample_rate_hz: float) -> None:
        self._blocks, self._rate_hz, self._samples = blocks, sample_rate_hz, 0

    @property
    def duration_s(self) -> float:
        return self._samples / self._rate_hz

    def blocks(self, before_s: float, after_s: float) -> Iterator[Floats]:
        yield np.zeros((round(before_s * self._rate_hz), 2), np.float32)
        for block in self._blocks:
            self._samples += len(block)
            yield block
        yield np.zeros((round(after_s * self._rate_hz), 2), np.float32)
