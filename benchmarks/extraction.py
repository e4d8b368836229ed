"""`extract` beside pyroomacoustics' ILRMA on one file and one core, and through an hour."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyroomacoustics as pra
import soundfile

import earpoint
from benchmarks.harness import Figure, best_times_s, scratch
from benchmarks.processes import EARPOINT, cost
from benchmarks.workloads import ROOM, speech, write_recording
from earpoint.util.arrays import Floats

_ILRMA_FRAME = 2048
_ILRMA_PASSES = 30
_MOST_MB = 300


def ilrma(audio: Floats) -> Floats:
    """Separate (samples, 2) blindly, into as many samples of two sources."""
    hop = _ILRMA_FRAME // 4
    window = pra.hann(_ILRMA_FRAME)
    padded = np.pad(audio, ((0, _ILRMA_FRAME), (0, 0)))
    spectra = pra.transform.stft.analysis(padded, _ILRMA_FRAME, hop, win=window)
    sources = pra.bss.ilrma(spectra, n_iter=_ILRMA_PASSES, proj_back=True)
    synthesis = pra.transform.stft.compute_synthesis_window(window, hop)
    separated: Floats = pra.transform.stft.synthesis(sources, _ILRMA_FRAME, hop, win=synthesis)
    return separated[_ILRMA_FRAME - hop :][: len(audio)]


def run(hour_s: float = 3600) -> Iterator[Figure]:
    with scratch() as folder:
        for duration_s, rate_hz in ((8, 16_000), (60, 16_000), (20, 48_000)):
            yield from _beside_ilrma(_write_two_talkers(folder / "two.wav", duration_s, rate_hz))
        peaks_mb = []
        for name, hours in (("six minutes", 0.1), ("an hour", 1)):
            path = write_recording(folder / "long.wav", hours * hour_s, 48_000)
            time_s, peak_mb = cost([*EARPOINT, "extract", path, "-o", folder / name])
            yield Figure(f"earpoint extract, {name} of six talkers at 48 kHz", time_s, "s")
            yield Figure("  peak memory", peak_mb, "MB", at_most=_MOST_MB)
            peaks_mb.append(peak_mb)
        yield Figure("    over that at six minutes", peaks_mb[1] / peaks_mb[0], "×", at_most=1.2)


def _beside_ilrma(path: Path) -> Iterator[Figure]:
    """Both read the file and give both talkers. Ours has to find them first."""
    about = soundfile.info(path)
    ours_s, peer_s = best_times_s(
        lambda: earpoint.extract(path), lambda: ilrma(soundfile.read(path)[0]), rounds=2
    )
    name = f"earpoint.extract, {about.duration:g} s at {about.samplerate / 1000:g} kHz"
    yield Figure(name, about.duration / ours_s, "× real time")
    yield Figure("  speed over ILRMA", peer_s / ours_s, "×", at_least=3)


def _write_two_talkers(path: Path, duration_s: float, rate_hz: int) -> Path:
    room = earpoint.read_sofa(ROOM)
    first, second = (
        earpoint.render(speech(duration_s, rate_hz, voice), room, azimuth_deg, snr_db=25).audio
        for voice, azimuth_deg in enumerate((35, -20))
    )
    soundfile.write(path, (first + second)[: round(duration_s * rate_hz)] / 2, rate_hz)
    return path
