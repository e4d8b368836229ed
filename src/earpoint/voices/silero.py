"""Silero VAD, the voice detector of the Silero Team, run from their weights."""

from functools import cache
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from earpoint.audio.stft import hann
from earpoint.util.arrays import Floats

SAMPLE_RATE_HZ = 16_000
CHUNK_SAMPLES = 512
WEIGHTS_PATH = Path(__file__).with_name("data") / "silero-vad.npz"

_CONTEXT_SAMPLES = 64
_WINDOW = hann(256)
_STRIDES = (1, 2, 2, 1)
_UNITS = 128
# A chunk, with some samples before it and a reflection after it, gives four overlapping frames.
_PADDED = np.pad(np.arange(_CONTEXT_SAMPLES + CHUNK_SAMPLES), (0, _CONTEXT_SAMPLES), "reflect")
_FRAMES = sliding_window_view(_PADDED, len(_WINDOW))[:: len(_WINDOW) // 2]


@cache
def _weights() -> dict[str, Floats]:
    """Return matrices that multiply from the right. Convolutions take their three taps in turn."""
    with np.load(WEIGHTS_PATH) as archive:
        return {
            name: np.ascontiguousarray(each.T.reshape(-1, len(each)), np.float32)
            for name, each in archive.items()
        }


class VoiceDetector:
    """One pass of the detector over one mono signal at 16 kHz."""

    def __init__(self) -> None:
        self._context: Floats = np.zeros(_CONTEXT_SAMPLES, np.float32)
        self._output: Floats = np.zeros(_UNITS, np.float32)
        self._cell: Floats = np.zeros(_UNITS, np.float32)

    def log_odds(self, audio: Floats) -> Floats:
        """Turn whole chunks of float32 (samples,) into the log-odds of speech in each."""
        weights = _weights()
        audio = np.concatenate([self._context, audio])
        self._context = audio[-_CONTEXT_SAMPLES:]
        starts = np.arange(0, len(audio) - _CONTEXT_SAMPLES, CHUNK_SAMPLES)
        hidden = np.abs(np.fft.rfft(audio[starts[:, None, None] + _FRAMES] * _WINDOW))
        for layer, stride in enumerate(_STRIDES, 1):
            hidden = _convolve(hidden, weights[f"conv{layer}.weight"], stride)
            hidden = np.maximum(hidden + weights[f"conv{layer}.bias"], 0)
        outputs = np.maximum(self._remember(hidden[:, 0]), 0)
        log_odds: Floats = outputs @ weights["final_conv.weight"] + weights["final_conv.bias"]
        return log_odds[:, 0]

    def _remember(self, inputs: Floats) -> Floats:
        """Run the long short-term memory over (chunks, units)."""
        weights = _weights()
        drives = inputs @ weights["lstm_cell.weight_ih"]
        drives += weights["lstm_cell.bias_ih"] + weights["lstm_cell.bias_hh"]
        outputs = np.empty_like(inputs)
        for chunk, drive in enumerate(drives):
            gates = (drive + self._output @ weights["lstm_cell.weight_hh"]).reshape(4, _UNITS)
            admit, keep, _, emit = 0.5 + 0.5 * np.tanh(0.5 * gates)
            self._cell = keep * self._cell + admit * np.tanh(gates[2])
            outputs[chunk] = self._output = emit * np.tanh(self._cell)
        return outputs


def _convolve(values: Floats, matrix: Floats, stride: int) -> Floats:
    """Convolve (chunks, steps, channels) with three taps, and zeros past both ends."""
    chunks, steps, channels = values.shape
    padded = np.zeros((chunks, steps + 2, channels), np.float32)
    padded[:, 1:-1] = values
    taps = padded[:, np.arange(0, steps, stride)[:, None] + np.arange(3)]
    product: Floats = taps.reshape(-1, 3 * channels) @ matrix
    return product.reshape(chunks, -1, matrix.shape[1])
