"""Every dry sound on one long tape, from which scenes cut excerpts."""

from concurrent.futures import Executor
from pathlib import Path

import numpy as np
import soundfile
import soxr
import torch
from torch import Tensor

from earpoint.methods.steered.layout import SAMPLE_RATE_HZ
from earpoint.util.arrays import Floats
from training import sounds
from training.draw import choice
from training.sounds import CLIP_SAMPLES
from training.split import files_in

RECORDED = {
    "speech": (0.86, 1.0, 1.16),
    "voices": (0.9, 1.0, 1.25, 1.45),
    "animals": (0.7, 1.0, 1.3),
    "sounds": (0.6, 0.8, 1.0, 1.25, 1.6),
    "noise": (0.7, 1.0, 1.4),
}
"""Each folder, and the speeds at which its sounds are played."""
MADE_UP = (
    "coloured_noise", "noise_bursts", "knocks", "alarm", "music", "fan", "whistle", "sweep",
    "servo", "buzz", "synthetic_speech",
)  # fmt: skip
KINDS = (*RECORDED, *MADE_UP)
_LONGEST_S = 90
_PAUSE_AFTER_SOUNDS_S = 0.3


def kinds(shares: dict[str, float] | dict[str, int], *shape: int) -> Tensor:
    """Draw indices into `KINDS`."""
    return choice(tuple(shares.get(kind, 0) for kind in KINDS), *shape)


def _read(path: Path) -> Floats:
    audio, rate_hz = soundfile.read(path, dtype="float32", always_2d=True)
    audio, kind = audio[: _LONGEST_S * rate_hz, 0], path.parent.name
    pause = round(_PAUSE_AFTER_SOUNDS_S * rate_hz) * (kind == "sounds")
    audio = np.pad((audio - audio.mean()) / audio.std(), (0, pause))
    played = [soxr.resample(audio, rate_hz * speed, SAMPLE_RATE_HZ) for speed in RECORDED[kind]]
    return np.concatenate(played)


def _make_up(kind: str, seed: tuple[int, ...]) -> Floats:
    clip: Floats = getattr(sounds, kind)(np.random.default_rng(seed)).astype(np.float32)
    return clip


class Corpus:
    def __init__(
        self, data: Path, clips: int, *, validation: bool, seed: int, pool: Executor
    ) -> None:
        """`clips` is how many to make up of each kind."""
        parts = [pool.map(_read, files_in(data / kind, validation=validation)) for kind in RECORDED]
        for index, kind in enumerate(MADE_UP):
            seeds = [(seed, validation, index, clip) for clip in range(clips)]
            parts.append(pool.map(_make_up, [kind] * clips, seeds, chunksize=8))
        tapes = [np.concatenate(list(part)) for part in parts]
        lengths = torch.tensor([len(tape) for tape in tapes])
        self._starts, self._spans = lengths.cumsum(0) - lengths, lengths - CLIP_SAMPLES
        self._tape = torch.tensor(np.concatenate(tapes))

    def excerpts(self, kinds: Tensor) -> Tensor:
        """Cut one excerpt for each index into `KINDS`, at unit power."""
        offsets = (torch.rand(kinds.shape, dtype=torch.float64) * self._spans[kinds]).long()
        # A made-up clip is taken whole: the join to the next one would be a click.
        offsets = torch.where(kinds < len(RECORDED), offsets, offsets - offsets % CLIP_SAMPLES)
        cut = self._tape.unfold(0, CLIP_SAMPLES, 1)[self._starts[kinds] + offsets]
        return cut * (cut.square().mean(-1, keepdim=True) + 1e-12).rsqrt()
