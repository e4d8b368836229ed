"""The separation engine: audio and the sources' paths in, each source by itself out."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from earpoint.angles import fold_deg
from earpoint.methods.steered.layout import FREQUENCIES_HZ
from earpoint.methods.steered.table import Table
from earpoint.separation.dereverberation import dereverberate
from earpoint.separation.mixture import Mixture
from earpoint.separation.paths import Path, Stay
from earpoint.separation.spatial import Head, outer_products
from earpoint.separation.spectra import InverseStft, Stft
from earpoint.separation.wiener import WienerFilter
from earpoint.util.arrays import Complexes, Floats
from earpoint.util.process import one_blas_thread

WINDOW_S = 12.0
"""The room and the sources are fitted afresh to each window of this length."""
MARGIN_S = 4.0
"""A source that is not heard within this of a window is silent in it."""
HIGHEST_PEAK = 0.99
"""No source rises above this, or above its mixture where that is higher."""
# A source's odds fall from 1 to this, between these times away from when it is heard.
UNHEARD_ODDS = 0.3
UNHEARD_S = (0.3, 1.5)

_HOP_S = 0.016
_HOPS_PER_FRAME = 4
# Windows overlap, and fade into each other once the later one's echoes can be predicted.
_SETTLING_HOPS = 16
_FADING_HOPS = 16
_MOST_SOURCES = 8
_LOWEST_HZ = 25.0
_TREBLE_SHARE = 0.35
_CHANGE_EARS_DEG = 15.0


class Separator:
    """Separates audio of one rate from one pair of microphones. It keeps nothing between calls."""

    def __init__(self, table: Table, sample_rate_hz: float) -> None:
        self._rate_hz = sample_rate_hz
        self._hop = _fast_length(_HOP_S * sample_rate_hz)
        self._frame = _HOPS_PER_FRAME * self._hop
        frequencies_hz = np.fft.rfftfreq(self._frame, 1 / sample_rate_hz)
        self._band = slice(*np.searchsorted(frequencies_hz, [_LOWEST_HZ, FREQUENCIES_HZ[-1]]))
        self._head = Head.from_table(table, frequencies_hz[self._band])

    def separate(
        self,
        blocks: Iterable[Floats],
        paths: Mapping[int, Path],
        wanted: Sequence[int],
        start_s: float = 0.0,
    ) -> Iterator[Floats]:
        """Turn blocks of (samples, 2) into as many samples, in blocks of (wanted, samples).

        `paths` holds every source by its number, and `start_s` is the first sample's time there.
        """
        step = round(WINDOW_S / _HOP_S) * self._hop
        settling, fading = _SETTLING_HOPS * self._hop, _FADING_HOPS * self._hop
        fade_in = np.linspace(0, 1, fading, dtype=np.float32)
        tail = None
        for index, (audio, last) in enumerate(_windows(blocks, step, settling + fading)):
            with one_blas_thread:
                sources = self._window(audio, start_s + index * step / self._rate_hz, paths, wanted)
            if tail is not None:
                sources = sources[:, settling:]
                sources[:, :fading] = tail + fade_in * (sources[:, :fading] - tail)
            tail = sources[:, -fading:]
            yield sources if last else sources[:, :-fading]

    def _window(
        self, audio: Floats, start_s: float, paths: Mapping[int, Path], wanted: Sequence[int]
    ) -> Floats:
        sources = np.zeros((len(wanted), len(audio)), np.float32)
        present = _present(paths, wanted, start_s, start_s + len(audio) / self._rate_hz)
        ceiling = max(np.abs(audio).max(), HIGHEST_PEAK)
        audio = audio - audio.mean(axis=0, dtype=np.float64).astype(np.float32)
        peak = np.abs(audio).max()
        if not peak or present.keys().isdisjoint(wanted):
            return sources
        lag = self._frame - self._hop
        padded = np.pad(audio / peak, ((0, lag + -len(audio) % self._hop), (0, 0)))
        spectra = Stft(self._frame, self._hop).push(padded)
        centres = np.arange(1, spectra.shape[1] + 1) * self._hop - self._frame / 2
        times_s = start_s + centres / self._rate_hz

        heard = [
            Path(path.times_s, self._head.as_heard_deg(path.azimuths_deg))
            for path in present.values()
        ]
        stays = [path.stays(times_s) for path in heard]
        dry = dereverberate(spectra[..., self._band])
        mixture = Mixture(outer_products(dry), self._head, stays, _odds(heard, times_s))
        wiener = WienerFilter(dry, mixture)
        for index, number in enumerate(present):
            if number in wanted:
                ears = _nearer_ears(paths[number], stays[index])
                whole = self._with_treble(wiener.source(index, ears), spectra, stays[index], ears)
                source = InverseStft(self._frame, self._hop).push(whole)
                source = _limited(peak * source, ceiling, self._hop)
                sources[wanted.index(number)] = source[lag : lag + len(audio)]
        return sources

    def _with_treble(
        self, source: Complexes, spectra: Complexes, stays: Sequence[Stay], ears: Sequence[int]
    ) -> Complexes:
        """Above the head's table, pass as much of each frame as was passed just below."""
        whole: Complexes = np.zeros_like(spectra[0])
        whole[:, self._band] = source
        end = self._band.stop
        top = slice(round((1 - _TREBLE_SHARE) * end), end)
        for (frames, _), ear in zip(stays, ears, strict=True):
            mixed = spectra[ear, frames, top]
            passed = np.vecdot(mixed, whole[frames, top]).real
            gains = np.clip(passed / (np.vecdot(mixed, mixed).real + 1e-20), 0, 1)
            whole[frames, end:] = gains[:, None] * spectra[ear, frames, end:]
        return whole


def _limited(source: Floats, ceiling: float, hop: int) -> Floats:
    """Turn down, smoothly, the rare moments at which taking echo away has raised a peak."""
    peaks = np.abs(source).reshape(-1, hop).max(axis=1)
    if peaks.max() <= ceiling:
        return source
    gains = np.pad(ceiling / np.maximum(peaks, ceiling), 1, "edge")
    at_edges = np.minimum(gains[:-1], gains[1:])
    limited: Floats = np.linspace(at_edges[:-1], at_edges[1:], hop, axis=1).ravel() * source
    return limited


def _fast_length(samples: float) -> int:
    """Return the nearest length whose factors make a quick FFT."""
    lengths = (odd << power for odd in (1, 3, 5, 9, 15, 45) for power in range(14))
    return min(lengths, key=lambda length: abs(length - samples))


def _windows(blocks: Iterable[Floats], step: int, overlap: int) -> Iterator[tuple[Floats, bool]]:
    """Yield overlapping windows, and whether each is the last, which takes any short rest too."""
    held: list[Floats] = []
    samples = 0
    for block in blocks:
        held.append(block)
        samples += len(block)
        while samples >= step + step // 2:
            audio = np.concatenate(held) if len(held) > 1 else held[0]
            yield audio[: step + overlap], False
            held, samples = [audio[step:]], samples - step
    if samples:
        yield np.concatenate(held), True


def _present(
    paths: Mapping[int, Path], wanted: Sequence[int], start_s: float, end_s: float
) -> dict[int, Path]:
    """Return the parts of the paths around a window. A crowd is cut to those that matter."""
    near = [(n, path.between(start_s - MARGIN_S, end_s + MARGIN_S)) for n, path in paths.items()]
    near = [(number, path) for number, path in near if len(path.times_s)]
    near.sort(key=lambda each: (each[0] not in wanted, -len(each[1].times_s)))
    return dict(near[:_MOST_SOURCES])


def _odds(paths: Sequence[Path], times_s: Floats) -> Floats:
    """Return (sources and the background, frames)."""
    odds = np.interp([path.unheard_s(times_s) for path in paths], UNHEARD_S, [1, UNHEARD_ODDS])
    # Where nobody is heard, a source may only be lost in noise, so nobody is held back.
    return np.vstack([odds / odds.max(axis=0), np.ones_like(times_s)])


def _nearer_ears(path: Path, stays: Sequence[Stay]) -> list[int]:
    """Return 0 for left and 1 for right. Near the middle, a source keeps its usual ear."""
    lean_deg = _CHANGE_EARS_DEG if path.mostly_left else -_CHANGE_EARS_DEG
    return [int(fold_deg(stay.azimuth_deg) + lean_deg < 0) for stay in stays]
