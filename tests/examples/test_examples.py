"""The scripts in examples/ do what they say."""

import runpy
import signal
from pathlib import Path

import pytest
from support.scenes import scene
from support.sound_server import RATE_HZ, Command, sound_server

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
