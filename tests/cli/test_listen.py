"""`listen` as a real process, on a real sound server and on real pipes."""

import csv
import json
import os
import pty
import signal
import subprocess
import sys
import time
from contextlib import suppress

import numpy as np
import pytest
import soundfile
from support.osc import osc_receiver
from support.scenes import scene, write_sound
from support.sound_server import PATIENCE_S, RATE_HZ, Command, sound_server

import earpoint
from earpoint.cli.main import main

EARPOINT = [sys.executable, "-m", "earpoint"]


def column(rows, name):
    return np.array([float(row[name] or "nan") for row in rows])


@pytest.fixture
def talk(tmp_path):
    return write_sound(tmp_path / "talk.wav", scene(40, 2), "PCM_16")


def test_rows_and_osc_agree_with_locate_on_the_recording_that_sigterm_ends(tmp_path):
    recording = tmp_path / "heard.wav"
    with (
        sound_server() as server,
        osc_receiver() as receiver,
        server.run(
            "listen", "--mics=head", "--record", recording, "--osc", receiver.address
        ) as listen,
    ):
        listen.out.wait_for("pulse,")
        with server.playing(scene(40, 1.2, sample_rate_hz=RATE_HZ).audio) as player:
            assert player.wait(PATIENCE_S) == 0
        ended_s = time.time()
        listen.out.wait_for(lambda line: float(line.split(",")[6]) > ended_s)
        listen.process.terminate()
        assert listen.finish() == 0
        messages = receiver.messages()
    assert listen.err.text == "Listening to pulse at 48000 Hz\n"

    rows = list(csv.DictReader(listen.out.all))
    live_deg = column(rows, "azimuth_deg")
    assert np.nanmedian(live_deg) == pytest.approx(40, abs=6)
    assert np.ptp(np.diff(np.unique(column(rows, "time_s")))) < 0.002
    delays_s = listen.out.times_s[1:] - column(rows, "unix_time_s")
    assert 0 < delays_s.min() < 0.5

    assert recording.stat().st_size == 8 + int.from_bytes(recording.read_bytes()[4:8], "little")
    frames = earpoint.locate(recording, mics="head").frames[: len(rows)]
    offline_deg = np.array([frame.azimuth_deg for frame in frames], float)
    np.testing.assert_allclose(live_deg, offline_deg, atol=0.05)
    sent_deg = [value for address, value in messages if address.endswith("/azim")]
    np.testing.assert_allclose(sent_deg, live_deg[~np.isnan(live_deg)], atol=0.01)


def test_a_stall_keeps_times_true_and_a_vanished_device_ends_it(tmp_path):
    recording = tmp_path / "heard.wav"
    with (
        sound_server() as server,
        server.run("listen", "--format", "jsonl", "--record", recording) as listen,
    ):
        first = json.loads(listen.out.wait_for("time_s"))
        # Suspending the source loses audio outright, and nothing flags it.
        server.control("suspend-sink", "ears", "1")
        time.sleep(1)
        server.control("suspend-sink", "ears", "0")
        lost_s = float(listen.err.wait_for("dropped").split()[4])
        resumed_s = time.time()
        last = json.loads(listen.out.wait_for(lambda r: json.loads(r)["unix_time_s"] > resumed_s))
        server.process.kill()
        assert listen.finish() == 1
    assert lost_s > 0.8
    elapsed_s = last["unix_time_s"] - first["unix_time_s"]
    assert last["time_s"] - first["time_s"] == pytest.approx(elapsed_s, abs=0.3)
    assert soundfile.info(recording).duration > last["time_s"]
    assert listen.err.all[-1].startswith("earpoint: error: pulse: the device has disappeared")


def test_a_listed_device_opens_by_number_at_its_own_rate(tmp_path):
    with sound_server() as server:
        with Command("listen", "--list-devices", environment=server.environment) as listing:
            assert listing.finish() == 0
        (pulse,) = [row for row in csv.DictReader(listing.out.all) if row["name"] == "pulse"]
        words = ["--device", pulse["number"], "--duration", 0.3, "--record", tmp_path / "a.flac"]
        with Command("listen", *words, environment=server.environment) as listen:
            assert listen.finish() == 0
    recorded = soundfile.info(tmp_path / "a.flac")
    assert (recorded.samplerate, recorded.duration) == (int(pulse["rate_hz"]), 0.3)


@pytest.mark.parametrize("command", ["listen", "locate"])
def test_a_pipe_is_answered_while_it_is_open_until_ctrl_c(command):
    words = [command, "-", "--raw", 16_000, "--raw-encoding", "f32le", "--offset", 100]
    with Command(*words, stdin=subprocess.PIPE) as running, running.process.stdin as pipe:
        pipe.write(scene(-30).audio.tobytes())
        pipe.flush()
        row = running.out.wait_for(lambda line: line.split(",")[2] == "1")
        running.process.send_signal(signal.SIGINT)
        assert running.finish() == (0 if command == "listen" else 130)
    assert float(row.split(",")[3]) == pytest.approx(70, abs=8)
    assert running.err.text == ""


def test_a_closed_pipe_ends_it_quietly(talk):
    reader, writer = os.pipe()
    os.close(reader)
    with talk.open("rb") as stdin, os.fdopen(writer) as stdout:
        done = subprocess.run(
            [*EARPOINT, "listen", "-"], stdin=stdin, stdout=stdout, stderr=subprocess.PIPE
        )
    assert (done.returncode, done.stderr) == (0, b"")


def test_a_terminal_gets_the_dial():
    screen, terminal = pty.openpty()
    command = [*EARPOINT, "listen", "-", "--raw", "16000", "--raw-encoding", "f32le"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=terminal) as listen:
        os.close(terminal)
        ears = scene(40).audio
        listen.stdin.write(ears[: np.abs(ears[:, 0]).argmax() + 2000].tobytes())
        listen.stdin.close()
        shown = b""
        with suppress(OSError):  # Linux ends a terminal with an error.
            while more := os.read(screen, 4096):
                shown += more
        assert listen.wait(PATIENCE_S) == 0
    os.close(screen)
    assert all(part in shown for part in (b"ahead", b"dBFS", b"#1  +", b"% sure"))


def test_a_dead_channel_gives_a_message_and_no_angle(tmp_path, monkeypatch, capsys):
    soundfile.write(tmp_path / "dead.wav", scene(40).audio * [1, 0], 16_000)
    with (tmp_path / "dead.wav").open() as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        assert main(["listen", "-"]) == 0
    out, err = capsys.readouterr()
    assert {row["azimuth_deg"] for row in csv.DictReader(out.splitlines())} == {""}
    assert err.count("the right channel is dead") == 1


def test_missing_portaudio_names_the_package(monkeypatch, capsys):
    monkeypatch.delitem(sys.modules, "sounddevice", raising=False)
    monkeypatch.setattr("ctypes.util.find_library", lambda name: None)
    assert main(["listen"]) == 1
    assert "libportaudio2" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["talk.wav"], "use locate"),
        (["--duration", "0"], "--duration must lie from"),
        (["--raw", "48000"], "add -"),
        (["-", "--device", "1"], "does not apply"),
        (["-", "--record", "talk.wav"], "exists"),
        (["-", "--record", "talk.mp3"], "WAV or FLAC"),
    ],
)
def test_bad_requests_are_refused_before_anything_opens(talk, monkeypatch, capsys, words, message):
    monkeypatch.chdir(talk.parent)
    before = talk.read_bytes()
    assert main(["listen", *words]) == 1
    assert message in capsys.readouterr().err
    assert talk.read_bytes() == before
