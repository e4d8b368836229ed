"""The short-time Fourier transform."""

from collections.abc import Iterator

import numpy as np

from earpoint.audio.convolution import SINGLE_PRECISION
from earpoint.util.arrays import Complexes, Floats

_FRAMES_PER_BLOCK = 128


def hann(length: int) -> Floats:
    """Return the periodic Hann window, as float32."""
    return np.hanning(length + 1)[:-1].astype(np.float32)


def stft(audio: Floats, window: Floats, hop_samples: int) -> Complexes:
    """Turn (samples, channels) into (channels, frames, bins), from every frame that fits whole.

    The transform is scaled to keep energy, and float32 stays in single precision.
    """
    channels = np.ascontiguousarray(audio.T)
    shape = len(channels), count_frames(len(audio), len(window), hop_samples), len(window)
    strides = channels.strides[0], hop_samples * channels.itemsize, channels.itemsize
    frames = np.ndarray(shape, channels.dtype, channels, strides=strides)
    return np.fft.rfft(frames * window, norm=SINGLE_PRECISION)


def stft_blocks(audio: Floats, window: Floats, hop_samples: int) -> Iterator[Complexes]:
    """Yield the `stft` of a long sound a few frames at a time, and at least once."""
    step = _FRAMES_PER_BLOCK * hop_samples
    for start in range(0, max(len(audio), 1), step):
        yield stft(audio[start : start + step - hop_samples + len(window)], window, hop_samples)


def count_frames(samples: int, length: int, hop_samples: int) -> int:
    """Return how many whole frames fit, one to each hop."""
    return max((samples - length) // hop_samples + 1, 0)


class Overlap:
    """Puts the latest `samples` of a stream before each new block, for frames that span both."""

    def __init__(self, samples: int) -> None:
        self._samples = samples
        self._past: Floats | None = None

    def push(self, audio: Floats) -> Floats:
        """Return (samples, 2) with its past in front."""
        if self._past is None:
            # Holding the first sample keeps a DC offset from starting as a click in both ears.
            self._past = np.repeat(audio[:1], self._samples, axis=0)
        joined = np.concatenate([self._past, audio])
        self._past = joined[len(audio) :].copy()
        return joined
