"""`listen --utterances`."""

import csv
import io
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest
import soundfile
from support.mixtures import share_db
from support.scenes import write_sound
from support.voices import ANSWER, RATE_HZ, interview, spoken, stage

import earpoint
from earpoint.audio.spool import Spool
from earpoint.locating import utterances


@pytest.fixture
def path(tmp_path):
    return write_sound(tmp_path / "interview.wav", earpoint.Sound(interview()[0], RATE_HZ), "FLOAT")


def listen_through(path, folder, **options):
    written = {}
    with path.open("rb") as pipe, earpoint.listen(pipe, utterances=folder, **options) as listener:
        listener.on_utterance = written.__setitem__
        for _ in listener:
            pass
    return written


def test_each_turn_is_its_part_of_what_the_file_gives(path, tmp_path):
    written = listen_through(path, tmp_path / "turns", speech_only=True, mics="head")
    assert sorted(written) == sorted((tmp_path / "turns").iterdir())
    edges_s = [turn[:2] for turn in earpoint.segments(path, speech_only=True, mics="head")]
    assert len(edges_s) == 3
    np.testing.assert_allclose([turn[:2] for turn in written.values()], edges_s, atol=0.2)
    voices = {voice.source.source: voice.audio for voice in earpoint.extract(path, mics="head")}
    for file, turn in written.items():
        part = voices[turn.source][round(turn.start_s * RATE_HZ) : round(turn.end_s * RATE_HZ)]
        assert share_db(soundfile.read(file)[0], part) > 10


def test_a_second_run_adds_to_the_folder(path, tmp_path):
    first, second = (listen_through(path, tmp_path / "turns") for _ in range(2))
    assert sorted((tmp_path / "turns").iterdir()) == [*first, *second]


def test_a_turn_that_cannot_be_written_ends_the_listening(path, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(utterances, "sound_writer", full)
    with pytest.raises(earpoint.EarpointError, match="No space left"):
        listen_through(path, tmp_path / "turns")
    assert not list((tmp_path / "turns").iterdir())


def test_a_row_comes_while_the_pipe_is_open_and_ctrl_c_keeps_the_last_turn(tmp_path):
    question, answer = spoken(), spoken(ANSWER, "en-us+f3")
    answer_s = len(question) / RATE_HZ + 0.3
    audio = stage(answer_s + 2.2, (question, 40, 0.2), (answer, -30, answer_s))
    command = [sys.executable, "-m", "earpoint", "listen", "-", "--raw", "16000", "--speech-only"]
    command += ["--raw-encoding", "f32le", "--utterances", tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        watchdog = threading.Timer(60, process.kill)
        watchdog.start()
        process.stdin.write(audio.tobytes())
        process.stdin.flush()
        printed = process.stdout.readline() + process.stdout.readline()
        process.send_signal(signal.SIGINT)
        printed += process.stdout.read()
        watchdog.cancel()
    assert process.returncode == 0
    rows = list(csv.DictReader(io.StringIO(printed.decode())))
    assert [float(row["azimuth_deg"]) for row in rows] == pytest.approx([40, -30], abs=8)
    for row in rows:
        duration_s = float(row["end_s"]) - float(row["start_s"])
        assert soundfile.info(row["output"]).duration == pytest.approx(duration_s, abs=0.002)


def test_a_spool_gives_up_old_audio_and_keeps_the_rest_in_place():
    spool, audio = Spool(2), np.arange(2_000_000, dtype=np.float32).reshape(-1, 2)
    for block in np.split(audio, 100):
        spool.write(block)
        spool.forget(spool.end - 50_000)
        assert spool.end - spool.first < 200_000
    np.testing.assert_array_equal(np.vstack([*spool.read(950_000, 10**6, 999)]), audio[950_000:])
    spool.close()
