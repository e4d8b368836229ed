"""The shared short-time Fourier transform, against SciPy's."""

import numpy as np
import pytest
from scipy import signal

from earpoint.audio.stft import hann, stft, stft_blocks


@pytest.mark.parametrize("hop", [24, 64])
def test_frames_agree_with_scipy_whole_or_in_blocks(hop):
    audio = np.random.default_rng(0).standard_normal((20_000, 2), np.float32)
    expected = signal.stft(audio.T, nperseg=64, noverlap=64 - hop, boundary=None, padded=False)[2]
    whole = stft(audio, hann(64), hop)
    assert whole.dtype == np.complex64
    np.testing.assert_allclose(whole, expected.mT * hann(64).sum() / 8, atol=1e-5)
    np.testing.assert_array_equal(np.hstack(list(stft_blocks(audio, hann(64), hop))), whole)


def test_audio_shorter_than_a_frame_has_none():
    assert stft(np.ones((63, 2)), hann(64), 32).shape == (2, 0, 33)
