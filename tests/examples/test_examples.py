"""The scripts in examples/ do what they say."""

import runpy
import signal
from pathlib import Path

import numpy as np
import pytest
from support.scenes import scene, write_sound
from support.sound_server import RATE_HZ, Command, sound_server
from support.voices import interview

from earpoint import Sound

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


@pytest.mark.parametrize("talker_deg", [-40, 130])
def test_the_head_ends_up_facing_the_talker(capsys, talker_deg):
    runpy.run_path(EXAMPLES / "turn_to_talker.py")["main"](talker_deg)
    assert float(capsys.readouterr().out.split()[-1]) == pytest.approx(talker_deg, abs=5)


def test_a_callback_feeds_a_stream():
    script = [EXAMPLES / "own_callback.py"]
    with (
        sound_server() as server,
        Command("pulse", program=script, environment=server.environment) as example,
    ):
        example.err.wait_for("Listening")
        with server.playing(scene(-35, 10, sample_rate_hz=RATE_HZ).audio):
            azimuths_deg = [float(example.out.wait_for(" s ").split()[-1]) for _ in range(5)]
        example.process.send_signal(signal.SIGINT)
        assert example.finish() == 0
    assert sorted(azimuths_deg)[2] == pytest.approx(-35, abs=6)


def test_the_recognizer_is_given_each_turn_of_an_interview_in_its_speakers_voice(tmp_path):
    audio, truth = interview()
    path = write_sound(tmp_path / "interview.wav", Sound(audio, 16_000))
    transcript = runpy.run_path(EXAMPLES / "transcribe_interview.py")["transcript"]
    turns = list(transcript(path, lambda voice: voice))
    assert [turn.azimuth_deg for turn, _ in turns] == pytest.approx([40, -30, 40], abs=8)
    for (turn, voice), (*_, azimuth_deg) in zip(turns, truth[:3], strict=True):
        ear = audio[round(turn.start_s * 16_000) :, int(azimuth_deg < 0)][: len(voice)]
        assert np.corrcoef(voice, ear)[0, 1] > 0.8
