"""Print who said what in a two-channel recording, with each voice extracted before it is heard.

pip install torch transformers
python transcribe_interview.py interview.wav
"""

import sys

import earpoint

RECOGNIZER_HZ = 16_000


def transcript(path, recognize):
    """Yield each turn with its words. `recognize` turns mono audio at 16 kHz into text."""
    voices = earpoint.extract(path, speech_only=True)
    audio = {voice.source.source: voice.at_rate(RECOGNIZER_HZ) for voice in voices}
    for turn in earpoint.segments(path, speech_only=True):
        start, end = round(turn.start_s * RECOGNIZER_HZ), round(turn.end_s * RECOGNIZER_HZ)
        yield turn, recognize(audio[turn.source][start:end])


def whisper():
    from transformers import pipeline

    model = pipeline("automatic-speech-recognition", "openai/whisper-base")
    # Time stamps are what let Whisper go on past 30 seconds.
    return lambda audio: model(audio, return_timestamps=True)["text"].strip()


if __name__ == "__main__":
    for turn, words in transcript(sys.argv[1], whisper()):
        print(f"{turn.start_s:7.1f} s  speaker {turn.source}: {words}")
