"""The short-time Fourier transform."""

import numpy as np

from earpoint.util.arrays import Floats


def hann(length: int) -> Floats:
    """Return the periodic Hann window, as float32."""
    return np.hanning(length + 1)[:-1].astype(np.float32)


class Overlap:
    """Puts the latest `samples` of a stream before each new block, for segments that span both."""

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
