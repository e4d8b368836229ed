"""Rendering a file of any length, and writing the truth beside it."""

from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from earpoint.audio.files import AudioFile
from earpoint.audio.span import Span
from earpoint.audio.spool import Spool
from earpoint.audio.writer import lossless_format, sound_writer
from earpoint.errors import EarpointError
from earpoint.heads.responses import Responses
from earpoint.output.rows import RowWriter
from earpoint.rendering.scene import HIGHEST_PEAK, HISS_DB, Azimuth, Scene, Surroundings
from earpoint.takes.labels import truth_path
from earpoint.takes.response_files import read_head
from earpoint.util.files import FileKind, PathLike, atomic_write, refuse_overwrite

_SCENE_FILE = FileKind("a rendered scene", b"RIFF|RF64|riff|fLaC|FORM|caff")
_TRUTH_FILE = FileKind("the truth about a scene", b"(file|time_s),azimuth_deg")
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
    start_s: float = 0.0,
    end_s: float | None = None,
    on_progress: Callable[[float], object] = lambda _: None,
) -> Path:
    """Do what `render` does from file to file, in little memory.

    The output is 24-bit. `start_s` and `end_s` choose a part of the dry sound, and `on_progress`
    gets each share of the work as it is done.

    Returns
    -------
    Path
        The truth: `file,azimuth_deg`, which `evaluate` reads, or `time_s,azimuth_deg` if it moves.

    Examples
    --------
    >>> earpoint.render_file("speech.wav", "left.wav", earpoint.sphere_responses(), 60).name
    'left.truth.csv'
    """
    # A lossy codec would bend the very cues that the file is made to carry.
    lossless_format(output)
    span = Span.between(start_s, end_s)
    surroundings, truth = Surroundings(t60_s, snr_db, hiss_db, seed), truth_path(output)
    # Only the truth beside it tells an earlier scene from a recording.
    replaces = _SCENE_FILE if truth.exists() else None
    refuse_overwrite(output, [dry_path], replaces)
    refuse_overwrite(truth, [dry_path], _TRUTH_FILE)
    head = read_head(responses, elevation_deg=elevation_deg)

    # The length sets a sweep's speed and the level sets the noise, so both wait on the disk.
    with (
        atomic_write(output, replaces) as temporary,
        closing(Spool(1, temporary.parent)) as dry,
        closing(Spool(2, temporary.parent)) as wet,
    ):
        with AudioFile(dry_path) as file:
            rate_hz = file.sample_rate_hz
            for block in span.cut(file.mono_blocks(), rate_hz, file.name):
                dry.write(block)
        if not dry.peak:
            raise EarpointError(f"{dry_path}: is silent as one channel; give a mono sound")
        scene = Scene(head, azimuth_deg, dry.end, rate_hz, surroundings)
        size = max(_BLOCK_SAMPLES, 3 * scene.tail_samples)
        total, energy = dry.end + scene.tail_samples, 0.0
        for block in scene.hear(mono[:, 0] for mono in dry.read(0, dry.end, size)):
            wet.write(block)
            energy += float(np.vdot(block, block))
            on_progress(len(block) / (2 * total))

        rms = np.sqrt(energy / (2 * dry.end))
        gain = min(HIGHEST_PEAK / (wet.peak + _NOISE_CREST * rms * surroundings.noise_gain), 1)
        with sound_writer(temporary, rate_hz, (total, 2)) as write:
            for block in wet.read(0, wet.end, size):
                write(gain * (block + scene.background(len(block), rms)))
                on_progress(len(block) / (2 * total))
        _write_truth(truth, Path(output).name, scene, head.elevation_deg)
    return truth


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
