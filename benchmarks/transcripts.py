"""Word errors of Whisper on two talkers who overlap throughout, in the measured rooms.

Run it with `python -m benchmarks.transcripts`. It needs torch, transformers and jiwer, and it
downloads openai/whisper-base, so `make bench` leaves it out.
"""

import sys
from collections import Counter
from collections.abc import Callable, Iterator

import jiwer
import numpy as np
from transformers import AutoProcessor, WhisperForConditionalGeneration, logging

import earpoint
from benchmarks.extraction import ilrma
from benchmarks.harness import DATA, Figure, report, require_data
from benchmarks.scorecard.speakers import sdr_db
from benchmarks.scorecard.stage import RATE_HZ, Array, Stage, read_responses

_MODEL = "openai/whisper-base"
_ROOMS = ("surrey-a", "surrey-c")
_MIXTURES_PER_ROOM = 12
_LONGEST_S = 10
_MOST_TOKENS = 64


def _recognizer() -> Callable[[Array], str]:
    logging.set_verbosity_error()
    processor = AutoProcessor.from_pretrained(_MODEL)
    model = WhisperForConditionalGeneration.from_pretrained(_MODEL)

    def transcribe(audio: Array) -> str:
        heard = processor(
            0.5 * audio / abs(audio).max(), sampling_rate=RATE_HZ, return_tensors="pt"
        )
        tokens = model.generate(heard.input_features, language="en", max_new_tokens=_MOST_TOKENS)
        return str(processor.tokenizer.normalize(processor.decode(tokens[0], True)))

    return transcribe


def _mixtures() -> Iterator[tuple[Array, Array, float]]:
    """Yield two equally loud talkers at 20 dB over the background, with one's voice and seat."""
    for room in _ROOMS:
        responses = read_responses(DATA / f"test/rooms/{room}.sofa")
        stage = Stage(DATA / "test", responses, f"{room} transcripts")
        people = stage.rng.choice(len(stage.speech), (_MIXTURES_PER_ROOM, 2), replace=False)
        for person, rival in people:
            dry = stage.speech[person][: _LONGEST_S * RATE_HZ]
            seat, rival_seat = stage.seats(2, 30)
            wet = stage.place(dry, seat)
            wet += stage.place(stage.excerpt(stage.speech[rival], len(dry)), rival_seat)
            yield stage.mix(wet, 20), dry, float(stage.azimuths_deg[seat])


def _best_channel(audio: Array, dry: Array) -> Array:
    """Give a rival the channel that is nearest to the voice, which it could not know."""
    return audio[:, np.argmax([sdr_db(channel, dry) for channel in audio.T])]


def _word_errors(_: str) -> Iterator[Figure]:
    transcribe, words = _recognizer(), 0
    errors: Counter[str] = Counter()
    for audio, dry, azimuth_deg in _mixtures():
        said = transcribe(dry)
        words += len(said.split())
        for name, heard in {
            "the better ear": _best_channel(audio, dry),
            "ILRMA": _best_channel(ilrma(audio), dry),
            "extract": earpoint.extract(audio, RATE_HZ, azimuth_deg=azimuth_deg)[0].audio,
        }.items():
            # Whisper can loop on a garbled clip, which must not count for more than all its words.
            errors[name] += round(min(jiwer.wer(said, transcribe(heard)), 1) * len(said.split()))
    yield Figure("words in the transcripts of the dry voices", words, "")
    for name, count in errors.items():
        yield Figure(f"word errors on {name}", 100 * count / words, "%")
    share = errors["extract"] / errors["the better ear"]
    yield Figure("extract's over the better ear's", share, "×", at_most=0.5)


if __name__ == "__main__":
    require_data()
    sys.exit(report([_MODEL], _word_errors))
