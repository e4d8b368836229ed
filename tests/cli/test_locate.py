"""`earpoint locate`, as people and scripts use it."""

import csv
import io
import json
import os
import pty
import resource
import select
import signal
import subprocess
import sys
import tracemalloc
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
import soundfile
from support.messages import complaints
from support.scenes import scene, sphere_head, write_sound

import earpoint
from earpoint import Sound
from earpoint.cli import batch, console
from earpoint.cli.main import main

COMMAND = [sys.executable, "-m", "earpoint", "locate"]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "sphere.earpoint"
    earpoint.calibrate(sphere_head()).save(path)
    return str(path)


@pytest.fixture(scope="module")
def sounds():
    return {"left.wav": scene(40, 2.0), "right.wav": scene(-50, 2.0, seed=1)}


@pytest.fixture(autouse=True)
def _in_a_folder_of_sounds(sounds, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, sound in sounds.items():
        write_sound(tmp_path / name, sound)


@pytest.fixture
def locate(capsys):
    """Run the command; return its rows and its warnings and errors."""

    def run(*words, status=0):
        assert main(["locate", *words]) == status
        out, err = capsys.readouterr()
        return list(csv.DictReader(io.StringIO(out))), complaints(err)

    return run


def azimuths_deg(rows, column="azimuth_deg"):
    return [float(row[column]) for row in rows if row[column]]


def test_rows_come_at_a_fixed_rate_and_agree_with_python(locate):
    rows, messages = locate("left.wav")
    assert not messages
    assert ",".join(rows[0]) == (
        "file,time_s,source,azimuth_deg,mirror_deg,confidence,level_db,margin_deg"
    )
    frames = earpoint.locate("left.wav").frames
    heard_deg = [frame.azimuth_deg for frame in frames if frame.source]
    assert azimuths_deg(rows) == pytest.approx(heard_deg, abs=0.01)
    assert np.median(heard_deg) == pytest.approx(40, abs=8)
    assert np.ptp(np.diff(np.unique(azimuths_deg(rows, "time_s")))[3:]) < 0.002


def test_a_summary_has_a_row_for_each_source_and_one_for_silence(locate, model, sounds):
    left, right = (sound.audio for sound in sounds.values())
    soundfile.write("both.wav", np.concatenate([right[:16_000], left, left]), 16_000)
    soundfile.write("silence.wav", np.zeros((8000, 2)), 16_000)
    rows, _ = locate("both.wav", "--summary", "silence.wav", "--model", model)
    assert ",".join(rows[0]) == (
        "file,source,azimuth_deg,mirror_deg,confidence,active_s,level_db,span_from_deg,span_to_deg"
        ",margin_deg"
    )
    assert [row["file"] for row in rows] == ["both.wav", "both.wav", "silence.wav"]
    assert azimuths_deg(rows) == pytest.approx([40, -50], abs=2)
    assert azimuths_deg(rows, "mirror_deg") == pytest.approx([140, -130], abs=2)


def test_options_reach_the_stream(locate, model):
    def strongest_deg(*words):
        return azimuths_deg(locate("left.wav", "--summary", "--model", model, *words)[0])[0]

    assert strongest_deg("--channels", "2,1") == pytest.approx(-40, abs=2)
    assert strongest_deg("--offset", "-30") == pytest.approx(10, abs=2)
    soundfile.write("hiss.wav", np.random.default_rng(0).normal(0, 0.01, (16_000, 2)), 16_000)
    assert not azimuths_deg(locate("hiss.wav")[0])
    forced, _ = locate("hiss.wav", "--min-confidence", "0", "--sources", "1")
    assert len(azimuths_deg(forced)) == len({row["time_s"] for row in forced})


def test_memory_and_jump_decide_what_keeps_a_track_number(locate, model, sounds):
    def n_tracks(name, *words):
        return len({row["source"] for row in locate(name, "--model", model, *words)[0]} - {""})

    talk, pause = sounds["left.wav"].audio, np.zeros((48_000, 2))
    soundfile.write("again.wav", np.concatenate([talk, pause, talk]), 16_000)
    soundfile.write("moved.wav", np.concatenate([talk, pause, scene(10).audio]), 16_000)
    assert (n_tracks("again.wav"), n_tracks("again.wav", "--memory", "2")) == (1, 2)
    assert (n_tracks("moved.wav"), n_tracks("moved.wav", "--jump", "50")) == (2, 1)


def test_yaw_adds_the_direction_in_the_room(locate, model):
    write_sound(Path("turn.wav"), scene((50, 10), 2.0))
    Path("yaw.csv").write_text("time_s,yaw_deg\n0,0\n2,40\n")
    for words in ([], ["--summary"]):
        rows, _ = locate("turn.wav", "--yaw", "yaw.csv", "--model", model, *words)
        assert np.median(azimuths_deg(rows, "world_azimuth_deg")) == pytest.approx(50, abs=4)


def test_folders_pairs_and_awkward_names(capsys, sounds, model):
    for name in ("day/=cmd.wav", "day/[red] é.WAV", "-30.wav"):
        write_sound(Path(name), sounds["left.wav"])
    for ear, name in enumerate(("l.wav", "r.wav")):
        write_sound(Path(name), Sound(sounds["left.wav"].audio[:, ear], 16_000))
    words = ["day", "-30.wav", "--pair", "l.wav", "r.wav", "--model", model]
    assert main(["locate", *words, "--summary", "--format", "jsonl"]) == 0
    rows = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    names = [row["file"] for row in rows]
    assert names == ["day/=cmd.wav", "day/[red] é.WAV", "-30.wav", "l.wav+r.wav"]
    assert azimuths_deg(rows) == pytest.approx([40] * 4, abs=2)


BAD_INPUT = {
    "is mono": lambda path: soundfile.write(path, np.ones(900), 16_000),
    "--channels": lambda path: soundfile.write(path, np.ones((900, 4)), 16_000),
    "no such file": lambda path: None,
    "is empty": Path.touch,
    "is not audio": lambda path: path.write_text("file,azimuth_deg\n"),
    "NaN": lambda path: soundfile.write(path, np.full((900, 2), np.nan), 16_000, "FLOAT"),
    "no audio files": Path.mkdir,
}


@pytest.mark.parametrize("cause", BAD_INPUT)
def test_a_bad_file_gets_one_line_and_loses_no_other(locate, cause):
    BAD_INPUT[cause](Path("[red].wav"))
    rows, (message,) = locate("left.wav", "[red].wav", "right.wav", "--summary", status=1)
    assert message.startswith("earpoint: error: [red].wav: ")
    assert cause in message
    assert [row["file"] for row in rows] == ["left.wav", "right.wav"]


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        ("--channels left", 2, "two channel numbers"),
        ("--sources 0", 1, "sources must be"),
        ("--jobs 0", 1, "jobs must be"),
        ("--model left.wav", 1, "not an Earpoint model"),
        ("--plot left.wav", 1, "not the name of an image"),
        ("--plot no/a.png", 1, "no folder"),
        ("--raw 16000", 1, "describes stdin"),
        ("--raw-channels 2", 1, "need their rate"),
    ],
)
def test_a_bad_option_is_one_line_before_any_work(locate, words, status, cause):
    rows, (message,) = locate("left.wav", "right.wav", *words.split(), status=status)
    assert not rows
    assert cause in message


def test_an_empty_name_is_not_the_current_folder(locate):
    rows, (message,) = locate("", status=1)
    assert not rows
    assert "name is empty" in message


def test_each_input_gets_a_plot_and_none_overwrites_an_input(locate):
    Path("right.wav").rename("$_$.wav")
    locate("left.wav", "$_$.wav", "--plot", "plot.png")
    for name in ("plot-left.png", "plot-$_$.png"):
        assert Path(name).read_bytes().startswith(b"\x89PNG")
    Path("link.png").symlink_to("left.wav")
    _, (message,) = locate("left.wav", "--plot", "link.png", status=1)
    assert "link.png: exists, and is not an image" in message


@pytest.mark.parametrize("format", ["table", "csv", "jsonl"])
def test_workers_give_the_output_of_one_process(capsys, monkeypatch, format):
    def output(jobs):
        names = ["left.wav", "absent.wav", "right.wav", "left.wav"] * 2
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        assert main(["locate", *names, "--jobs", jobs, "--format", format]) == 1
        return capsys.readouterr(), resource.getrusage(resource.RUSAGE_CHILDREN) != before

    os.truncate("right.wav", 100_000)
    monkeypatch.setattr(batch, "_WORTH_WORKERS_S", 0)
    (alone, _), (shared, used_workers) = output("1"), output("3")
    assert used_workers
    assert shared == alone
    assert len(complaints(alone.err)) == 4


def test_a_small_batch_starts_no_workers(locate, monkeypatch):
    monkeypatch.setattr(batch, "_WORTH_WORKERS_S", 30)
    monkeypatch.delattr(batch, "_worker_pool")
    assert len(locate("left.wav", "right.wav", "--summary", "--jobs", "2")[0]) == 2


@pytest.mark.usefixtures("small_blocks")
def test_memory_does_not_grow_with_the_file(sounds, monkeypatch):
    # With a second thread, the peak depends on how the two happen to overlap.
    monkeypatch.setattr("earpoint.locating.job._WORTH_A_THREAD_SAMPLES", 2**40)

    def peak_bytes(repeats):
        soundfile.write("long.wav", np.tile(sounds["left.wav"].audio, (repeats, 1)), 16_000)
        tracemalloc.start()
        assert main(["locate", "long.wav", "--mics", "head"]) == 0
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    with Path("rows.csv").open("w") as rows:
        monkeypatch.setattr(sys, "stdout", rows)
        peak_bytes(1)  # What is loaded once counts against neither.
        assert peak_bytes(13) + 200_000 > peak_bytes(90)


def test_a_terminal_gets_a_table_and_a_progress_bar(monkeypatch):
    controller, terminal = pty.openpty()
    monkeypatch.setattr(console, "_BAR_DELAY_S", 0)
    monkeypatch.setenv("TERM", "xterm")
    Path("left.wav").rename("[red].wav")
    with os.fdopen(terminal, "w") as screen, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", screen)
        patch.setattr(sys, "stderr", screen)
        assert main(["locate", "[red].wav", "--summary"]) == 0
    shown = b""
    with os.fdopen(controller, "rb", buffering=0) as reader, suppress(OSError):
        while more := reader.read(4096):
            shown += more
    assert b"locating" in shown
    assert b"source  azimuth_deg" in shown
    assert b"[red].wav  " in shown


def test_stdin_is_answered_as_it_arrives_and_ctrl_c_still_gives_the_plot(sounds):
    samples = sounds["left.wav"].audio.astype("<f4").tobytes()
    words = ["-", "--raw", "16000", "--raw-encoding", "f32le", "--plot", "live.png"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*COMMAND, *words], **pipes) as process:
        process.stdin.write(samples)
        process.stdin.flush()
        assert select.select([process.stdout], [], [], 60)[0]
        process.stdout.readline()
        assert process.stdout.readline().startswith(b"-,")
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
        assert not complaints(process.stderr.read())
    assert Path("live.png").exists()


def test_a_killed_batch_leaves_no_worker_and_no_file():
    Path("temporary").mkdir()
    command = [*COMMAND, *["left.wav"] * 2000, "--jobs", "2"]
    environment = os.environ | {"TMPDIR": str(Path("temporary").resolve())}
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as process:
        process.stdout.readline()
        assert any(Path("temporary").iterdir())
        process.terminate()
        process.communicate(timeout=60)  # The pipe closes only when the workers have ended too.
    assert not any(Path("temporary").iterdir())


def test_a_closed_pipe_ends_a_parallel_batch_quietly():
    pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*COMMAND, *["left.wav"] * 2000, "--jobs", "2"], **pipes) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (complaints(process.stderr.read()), process.wait(60)) == ([], 0)
