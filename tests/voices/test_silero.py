"""The voice detector against its makers' own runtime."""

import numpy as np

from earpoint.voices.silero import CHUNK_SAMPLES, VoiceDetector

# From silero_vad_16k_sequence.onnx of Silero VAD 6.3, run by ONNX Runtime on the glide below.
REFERENCE = [
    *(0.1434, 0.7870, 0.6392, 0.1355, 0.0438, 0.0608, 0.0353, 0.0316),
    *(0.0611, 0.1470, 0.2486, 0.2558, 0.3221, 0.1791, 0.1129, 0.3454),
]


def test_probabilities_are_the_makers_however_the_audio_is_split():
    times_s = np.arange(len(REFERENCE) * CHUNK_SAMPLES) / 16_000
    periods = np.cumsum(120 + 60 * times_s) / 16_000
    glide = sum(
        np.sin(2 * np.pi * n * periods) / (1 + ((n * 130 - 500 - 1200 * times_s) / 200) ** 2)
        for n in range(1, 25)
    )
    audio = (0.1 * np.sin(np.pi * times_s / times_s[-1]) ** 2 * glide).astype(np.float32)
    detector = VoiceDetector()
    parts = np.split(audio, [CHUNK_SAMPLES, 7 * CHUNK_SAMPLES])
    log_odds = np.concatenate([detector.log_odds(part) for part in parts])
    # The weights here are rounded to half precision.
    np.testing.assert_allclose(1 / (1 + np.exp(-log_odds)), REFERENCE, atol=0.01)
