"""Every dry sound on one long tape, from which scenes cut excerpts."""

from concurrent.futures import Executor
from pathlib import Path

import numpy as np
import soundfile
import soxr
import torch
from torch import Tensor

from earpoint.arrays import Floats
from earpoint.methods.steered.layout import SAMPLE_RATE_HZ
from training import sounds
from training.sounds import CLIP_SAMPLES
from training.split import files_in

RECORDED = {"speech": (0.86, 1.0, 1.16), "animals": (0.7, 1.0, 1.3), "noise": (0.7, 1.0, 1.4)}
"""Each folder, and the speeds at which its sounds are played."""
MADE_UP = ("coloured_noise", "noise_bursts", "knocks", "alarm", "music", "fan", "whistle")
KINDS = (*RECORDED, *MADE_UP)
_LONGEST_S = 90


def _read(path: Path) -> Floats:
    audio, rate_hz = soundfile.read(path, dtype="float32", always_2d=True)
    audio = audio[: _LONGEST_S * rate_hz, 0]
    audio = (audio - audio.mean()) / audio.std()
    speeds = RECORDED[path.parent.name]
    return np.concatenate(
        [soxr.resample(audio, rate_hz * speed, SAMPLE_RATE_HZ) for speed in speeds]
    )


def _make_up(kind: str, seed: tuple[int, ...]) -> Floats:
    clip: Floats = getattr(sounds, kind)(np.random.default_rng(seed)).astype(np.float32)
    return clip


class Corpus:
    def __init__(self, data: Path, *, validation: bool, seed: int, pool: Executor) -> None:
        clips = 40 if validation else 400
        reels = [
            np.concatenate(list(pool.map(_read, files_in(data / kind, validation=validation))))
            for kind in RECORDED
        ]
        for index, kind in enumerate(MADE_UP):
            seeds = [(seed, validation, index, clip) for clip in range(clips)]
            reels.append(
                np.concatenate(list(pool.map(_make_up, [kind] * clips, seeds, chunksize=8)))
            )
        lengths = torch.tensor([len(reel) for reel in reels])
        self._starts, self._spans = lengths.cumsum(0) - lengths, lengths - CLIP_SAMPLES
        self._tape = torch.as_tensor(np.concatenate(reels), device=lengths.device)

    def excerpts(self, kinds: Tensor) -> Tensor:
        """Cut one excerpt for each index into `KINDS`, at unit power."""
        offsets = (torch.rand(kinds.shape, dtype=torch.float64) * self._spans[kinds]).long()
        # A made-up clip is taken whole: the join to the next one would be a click.
        offsets = torch.where(kinds < len(RECORDED), offsets, offsets - offsets % CLIP_SAMPLES)
        cut = self._tape.unfold(0, CLIP_SAMPLES, 1)[self._starts[kinds] + offsets]
        return cut * (CLIP_SAMPLES**0.5 / (cut.norm(dim=-1, keepdim=True) + 1e-6))
