"""What every command keeps safe: other files, a batch's good inputs, and a stream's summary."""

import multiprocessing
import os
import select
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import soundfile
from support.messages import complaints
from support.scenes import scene, speech, write_sofa, write_sound

from earpoint.audio import files
from earpoint.cli import batch, info
from earpoint.cli.main import main

COMMAND = [sys.executable, "-m", "earpoint"]
PIPES = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)


@pytest.fixture(scope="module")
def talk():
    return scene(40, 2.0)


@pytest.fixture(autouse=True)
def _in_a_folder_of_sounds(talk, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_sound(Path("talk.wav"), talk)
    write_sound(Path("dry.wav"), speech(0.5))


@pytest.mark.parametrize(
    ("words", "victim"),
    [
        ("calibrate head.sofa -o other.wav", "other.wav"),
        ("locate talk.wav --plot other.png", "other.png"),
        ("locate talk.wav talk.wav --plot other.png", "other-2-talk.png"),
        ("demo --plot other.svg", "other.svg"),
        ("render dry.wav --azimuth 30 -o other.wav", "other.wav"),
        ("render dry.wav --azimuth 30 -o other.wav", "other.truth.csv"),
    ],
)
def test_no_command_replaces_a_file_of_another_kind(words, victim, capsys):
    Path("head.sofa").touch()  # The output is refused before any input is read.
    recording = Path("talk.wav").read_bytes()
    Path(victim).write_bytes(recording)
    assert main(words.split()) == 1
    assert f"{victim}: exists, and" in capsys.readouterr().err
    assert Path(victim).read_bytes() == recording


@pytest.mark.parametrize(
    "words",
    [
        "calibrate head.sofa -o head.earpoint",
        "render dry.wav --azimuth 30 -o scene.flac",
        *[f"locate talk.wav --plot plot.{suffix}" for suffix in ("png", "svg", "pdf", "jpg")],
    ],
)
def test_a_command_replaces_its_own_output_and_keeps_its_mode(words):
    if "head.sofa" in words:
        write_sofa("head.sofa")
    output = Path(words.split()[-1])
    assert main(words.split()) == 0
    output.chmod(0o640)
    assert main(words.split()) == 0
    assert output.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("jobs", ["1", "2"])
@pytest.mark.parametrize(
    ("error", "line"),
    [(TypeError("a new\nversion"), "(TypeError: a new version)"), (MemoryError(), "out of memory")],
)
def test_an_unforeseen_error_in_one_file_spares_the_others(error, line, jobs, monkeypatch, capsys):
    def fail(*_):
        raise error

    Path("phone.m4a").write_bytes(b"\0\0\0\x18ftypM4A ")
    monkeypatch.setattr(files, "Mp4Decoder", fail)
    monkeypatch.setattr(batch, "_WORTH_WORKERS_S", 0)
    if jobs != "1" and multiprocessing.get_start_method() != "fork":
        pytest.skip("workers inherit the failing decoder only by forking")
    assert main(["locate", "phone.m4a", "talk.wav", "--summary", "--jobs", jobs]) == 1
    out, err = capsys.readouterr()
    assert out.splitlines()[1].startswith("talk.wav,1,")
    (complaint,) = complaints(err)
    assert complaint.startswith("earpoint: error: phone.m4a: ")
    assert line in complaint


def test_running_out_of_memory_is_one_line(monkeypatch, capsys):
    monkeypatch.setattr(info, "run", lambda _: np.empty(2**60, np.uint8))
    assert main(["info", "any.earpoint"]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("earpoint: error: ran out of memory (Unable to allocate")


def test_sigterm_ends_a_stream_with_its_summary(talk):
    words = ["locate", "-", "--raw", "16000", "--raw-encoding", "f32le", "--summary"]
    with subprocess.Popen([*COMMAND, *words], **PIPES) as process:
        # A pipe holds 64 KiB, so most of this has been read by the time that the call returns.
        process.stdin.write(talk.audio.astype("<f4").tobytes() * 3)
        process.stdin.flush()
        assert not select.select([process.stdout], [], [], 0)[0]
        process.terminate()
        assert process.wait(60) == 143
        _, row = process.stdout.read().decode().splitlines()
        assert float(row.split(",")[2]) == pytest.approx(40, abs=4)
        assert not complaints(process.stderr.read())


def test_sigterm_ends_the_wait_for_an_ogg_stream_that_has_stalled(talk):
    soundfile.write("talk.ogg", np.tile(talk.audio, (5, 1)), 16_000)
    with subprocess.Popen([*COMMAND, "locate", "-"], **PIPES) as process:
        process.stdin.write(Path("talk.ogg").read_bytes()[:-100])
        process.stdin.flush()
        assert process.stdout.readline()
        time.sleep(0.3)
        process.terminate()
        assert process.wait(60) == 143


def test_sigterm_leaves_no_temporary_file():
    os.mkfifo("endless.wav")  # Nothing arrives, so render waits with its output half made.
    before = set(Path().iterdir())
    words = ["render", "endless.wav", "--azimuth", "30", "-o", "scene.wav"]
    with subprocess.Popen([*COMMAND, *words], **PIPES) as process, Path("endless.wav").open("wb"):
        assert set(Path().iterdir()) > before
        process.terminate()
    assert process.returncode == 143
    assert set(Path().iterdir()) == before


def test_sigterm_to_a_whole_batch_leaves_nothing_and_says_nothing():
    Path("temporary").mkdir()
    command = [*COMMAND, "locate", *["talk.wav"] * 2000, "--jobs", "2"]
    environment = os.environ | {"TMPDIR": str(Path("temporary").resolve())}
    with subprocess.Popen(command, **PIPES, env=environment, start_new_session=True) as process:
        process.stdout.readline()
        os.killpg(process.pid, signal.SIGTERM)  # As a service manager does.
        assert not complaints(process.communicate(timeout=60)[1])
    assert process.returncode == 143
    assert not any(Path("temporary").iterdir())


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_signal_that_lands_in_a_finalizer_still_ends_the_command(
    number, status, monkeypatch, capsys
):
    class Finalized:
        def __del__(self):
            signal.raise_signal(number)

    def run(_):
        Finalized()
        for _ in range(500):
            time.sleep(0.01)
        return 0

    monkeypatch.setattr(info, "run", run)
    assert main(["info", "any.earpoint"]) == status
    assert not capsys.readouterr().err
