"""Rendering a file of any length, and writing the truth beside it."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np

from earpoint.audio.files import AudioFile
from earpoint.errors import EarpointError
from earpoint.heads.responses import Responses
from earpoint.output.rows import RowWriter
from earpoint.rendering.scene import HIGHEST_PEAK, HISS_DB, Azimuth, Scene, Surroundings
from earpoint.takes.labels import truth_path
from earpoint.takes.response_files import read_head
from earpoint.util.arrays import Floats
from earpoint.util.files import FileKind, PathLike, atomic_write, refuse_overwrite

# Lossless formats only: a lossy codec would bend the very cues that the file is made to carry.
_FORMATS = {".wav": "WAV", ".flac": "FLAC", ".w64": "W64", ".aiff": "AIFF", ".caf": "CAF"}
_SCENE_FILE = FileKind("a rendered scene", b"RIFF|RF64|riff|fLaC|FORM|caff")
_TRUTH_FILE = FileKind("the truth about a scene", b"(file|time_s),azimuth_deg")
_LARGEST_WAV_SAMPLES = 2**32 // 6 - 1000
_BLOCK_SAMPLES = 1 << 17
_NOISE_CREST = 7.0


def render_file(
    dry_path: PathLike,
    output: PathLike,
    responses: Responses | PathLike,
    azimuth_deg: Azimuth,
    *,
    elevation_deg: float | None = None,
    t60_s: float | None = None,
    snr_db: float | None = None,
    hiss_db: float | None = HISS_DB,
    seed: int = 0,
    on_progress: Callable[[float], object] = lambda _: None,
) -> Path:
    """Do what `render` does from file to file, in little memory.

    The output is 24-bit. `on_progress` gets each share of the work as it is done.

    Returns
    -------
    Path
        The truth: `file,azimuth_deg`, which `evaluate` reads, or `time_s,azimuth_deg` if it moves.

    Examples
    --------
    >>> earpoint.render_file("speech.wav", "left.wav", earpoint.sphere_responses(), 60).name
    'left.truth.csv'
    """
    import soundfile

    if (file_format := _FORMATS.get(Path(output).suffix.lower())) is None:
        raise EarpointError(f"{output}: cannot hold a scene; end its name in {', '.join(_FORMATS)}")
    surroundings, truth = Surroundings(t60_s, snr_db, hiss_db, seed), truth_path(output)
    # Only the truth beside it tells an earlier scene from a recording.
    replaces = _SCENE_FILE if truth.exists() else None
    refuse_overwrite(output, [dry_path], replaces)
    refuse_overwrite(truth, [dry_path], _TRUTH_FILE)
    head = read_head(responses, elevation_deg=elevation_deg)

    # The length sets a sweep's speed and the level sets the noise, so both wait on the disk.
    with (
        atomic_write(output, replaces) as temporary,
        tempfile.TemporaryFile(dir=temporary.parent) as dry,
        tempfile.TemporaryFile(dir=temporary.parent) as wet,
    ):
        with AudioFile(dry_path) as file:
            rate_hz = file.sample_rate_hz
            samples, _, peak = _spool(file.mono_blocks(), dry)
        if not peak:
            raise EarpointError(f"{dry_path}: is silent as one channel; give a mono sound")
        scene = Scene(head, azimuth_deg, samples, rate_hz, surroundings)
        size = max(_BLOCK_SAMPLES, 3 * scene.tail_samples)
        total = samples + scene.tail_samples

        def reported(blocks: Iterable[Floats]) -> Iterator[Floats]:
            for block in blocks:
                yield block
                on_progress(len(block) / (2 * total))

        _, energy, peak = _spool(reported(scene.hear(_unspool(dry, size))), wet)
        rms = np.sqrt(energy / (2 * samples))
        gain = min(HIGHEST_PEAK / (peak + _NOISE_CREST * rms * surroundings.noise_gain), 1)
        if file_format == "WAV" and total > _LARGEST_WAV_SAMPLES:
            file_format = "RF64"
        try:
            with soundfile.SoundFile(
                temporary, "w", round(rate_hz), 2, "PCM_24", format=file_format
            ) as written:
                for block in reported(b.reshape(-1, 2) for b in _unspool(wet, 2 * size)):
                    written.write(gain * (block + scene.background(len(block), rms)))
        except soundfile.LibsndfileError as error:
            raise OSError(error.error_string) from error
        _write_truth(truth, Path(output).name, scene, head.elevation_deg)
    return truth


def _spool(blocks: Iterable[Floats], store: IO[bytes]) -> tuple[int, float, float]:
    """Store blocks; return their length in samples, their energy and their peak."""
    samples, energy, peak = 0, 0.0, 0.0
    for block in blocks:
        store.write(np.asarray(block, np.float32).tobytes())
        samples += len(block)
        energy += float(np.vdot(block, block))
        peak = max(peak, float(np.abs(block).max(initial=0)))
    return samples, energy, peak


def _unspool(store: IO[bytes], values: int) -> Iterator[Floats]:
    store.seek(0)
    while content := store.read(4 * values):
        yield np.frombuffer(content, np.float32)


def _write_truth(path: Path, audio_name: str, scene: Scene, elevation_deg: float) -> None:
    rows: Iterable[tuple[Any, ...]]
    if np.ptp(scene.azimuths_deg):
        columns = ["time_s", "azimuth_deg"]
        rows = zip(scene.times_s, scene.azimuths_deg, strict=True)
    else:
        columns, rows = ["file", "azimuth_deg"], [(audio_name, scene.azimuths_deg[0])]
    if elevation_deg:
        columns, rows = [*columns, "elevation_deg"], ((*row, elevation_deg) for row in rows)
    with (
        atomic_write(path, _TRUTH_FILE) as temporary,
        temporary.open("w", encoding="utf-8") as file,
    ):
        RowWriter(columns, "csv", file).write(rows)
