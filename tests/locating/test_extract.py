"""`extract`, in Python and as a command."""

import csv
import io
import resource
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
import soundfile
from support.mixtures import level_db, share_db
from support.scenes import scene, sphere_head, write_sound
from support.voices import spoken, stage, tune

import earpoint
from earpoint import EarpointError, Sound
from earpoint.cli.main import main
from earpoint.locating import extractor
from earpoint.separation import separator

RATE_HZ = 16_000


@pytest.fixture(scope="module")
def talkers():
    return scene(40, 3).audio, scene(-30, 3, seed=1).audio


@pytest.fixture(scope="module")
def both(talkers):
    return Sound(sum(talkers), RATE_HZ)


@pytest.fixture
def path(both, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_sound(tmp_path / "both.wav", both, "FLOAT").name


def files_in(folder):
    return sorted(path.name for path in folder.rglob("*") if path.is_file())


def test_each_source_that_locate_finds_comes_out_by_itself(both, talkers):
    voices = earpoint.extract(both)
    assert [voice.source for voice in voices] == earpoint.locate(both).sources
    right, left = sorted(voices, key=lambda voice: voice.source.azimuth_deg)
    assert share_db(left.audio, talkers[0][:, 0]) > 9
    assert share_db(right.audio, talkers[1][:, 1]) > 9


@pytest.mark.parametrize(
    "options",
    [
        {"azimuth_deg": 32},
        {"azimuth_deg": 140},
        {"azimuth_deg": -140, "offset_deg": 180},
        {"azimuth_deg": 60, "yaw": 20},
    ],
)
def test_an_azimuth_is_read_as_locate_would_print_it(both, talkers, options):
    (voice,) = earpoint.extract(both, **options)
    assert share_db(voice.audio, talkers[0][:, 0]) > 9


def test_a_source_that_is_not_asked_for_is_still_taken_out(both):
    (voice,) = earpoint.extract(both, sources=1)
    np.testing.assert_array_equal(voice.audio, earpoint.extract(both)[0].audio)


def test_speech_only_gives_the_voice_without_the_music_beside_it():
    said, music = (spoken(), 40, 0), (tune(3), -30, 0)
    (voice,) = earpoint.extract(stage(3, said, music), RATE_HZ, speech_only=True)
    assert voice.source.azimuth_deg == pytest.approx(40, abs=8)
    assert share_db(voice.audio, stage(3, said)[:, 0]) > 7


def test_a_model_of_another_method_gives_the_direction(talkers):
    model = earpoint.calibrate(sphere_head(15), method="peak")
    (voice,) = earpoint.extract(talkers[0], RATE_HZ, model=model, azimuth_deg=40)
    assert share_db(voice.audio, talkers[0][:, 0]) > 9


def test_a_walker_is_followed_past_the_azimuth_that_names_them():
    walker, seated = scene((-80, -5), 6).audio, scene(50, 6, seed=1).audio
    (voice,) = earpoint.extract(walker + seated, RATE_HZ, azimuth_deg=-65)
    for heard, wanted in zip(np.split(voice.audio, 3), np.split(walker[:, 1], 3), strict=True):
        assert share_db(heard, wanted) > 7.5


def test_a_part_is_in_time_with_that_part(both, talkers):
    (voice,) = earpoint.extract(both, azimuth_deg=40, start_s=0.5, end_s=2.75)
    assert share_db(voice.audio, talkers[0][8000:44_000, 0]) > 9


def test_the_command_writes_what_python_gives_and_lists_it(path, both, capsys):
    assert main(["extract", path, "-o", "new/voices"]) == 0
    rows = list(csv.DictReader(io.StringIO(capsys.readouterr().out)))
    for row, voice in zip(rows, earpoint.extract(both), strict=True):
        assert row["output"] == f"new/voices/both-source-{voice.source.source}.wav"
        audio, rate_hz = soundfile.read(row["output"])
        assert rate_hz == RATE_HZ
        np.testing.assert_allclose(audio, voice.audio, atol=1e-6)


def test_stdin_gives_the_same_file(path, both, tmp_path):
    command = [sys.executable, "-m", "earpoint", "extract", "-", "--azimuth=-30", "-o", "a.flac"]
    command += ["--mics", "head"]
    subprocess.run(command, input=(tmp_path / path).read_bytes(), capture_output=True, check=True)
    (voice,) = earpoint.extract(both, azimuth_deg=-30, mics="head")
    assert share_db(soundfile.read("a.flac")[0], voice.audio) > 60


def test_recordings_of_one_name_keep_apart(both, tmp_path):
    inputs = [str(write_sound(tmp_path / day / "a.wav", both)) for day in ("one", "two")]
    assert main(["extract", *inputs, "--azimuth", "40", "-o", str(tmp_path / "out")]) == 0
    assert [name[:11] for name in files_in(tmp_path / "out")] == ["1-a-source-", "2-a-source-"]


def test_floats_beyond_full_scale_are_turned_down_and_not_clipped(both, talkers, tmp_path):
    path = write_sound(tmp_path / "hot.wav", Sound(100 * both.audio, RATE_HZ), "FLOAT")
    (output,) = earpoint.extract_files(path, tmp_path / "voice.wav", azimuth_deg=40)
    voice = soundfile.read(output)[0]
    assert np.abs(voice).max() < 0.995
    assert share_db(voice * np.abs(both.audio).max(), talkers[0][:, 0]) > 9


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--azimuth", "5", "-o", "voice.wav"], "nothing is heard at 5°; there are sources at"),
        (["--azimuth", "nan", "-o", "voice.wav"], "--azimuth must be a number"),
        (["-o", "voice.wav"], "one file takes one source; give --azimuth"),
        (["--azimuth", "40", "-o", "voice.mp3"], "end its name in .wav, .flac"),
        (["--azimuth", "40", "-o", "both.wav"], "both.wav: exists"),
        (["--azimuth", "40", "-o", "kept/both-source-7.wav"], "both-source-7.wav: exists"),
        (["both.wav", "--azimuth", "40", "-o", "voice.wav"], "one file takes one recording"),
        (["-o", "kept"], "both-source-7.wav: exists"),
        (["-o", "both.wav/voices"], "both.wav: is no folder"),
        (["-o", ""], "name is empty"),
    ],
)
def test_what_cannot_be_done_is_said_and_changes_no_file(path, tmp_path, capsys, words, message):
    kept = tmp_path / "kept/both-source-7.wav"
    kept.parent.mkdir()
    kept.write_text("mine")
    assert main(["extract", path, *words]) == 1
    assert message in capsys.readouterr().err
    assert files_in(tmp_path) == ["both-source-7.wav", "both.wav"]
    assert kept.read_text() == "mine"


def test_silence_has_no_sources(tmp_path, capsys):
    silence = Sound(np.zeros((RATE_HZ, 2)), RATE_HZ)
    assert earpoint.extract(silence) == []
    with pytest.raises(EarpointError, match="nothing is heard at 0°; nor is anything elsewhere"):
        earpoint.extract(silence, azimuth_deg=0)
    path = write_sound(tmp_path / "silence.wav", silence)
    assert main(["extract", str(path), "-o", str(tmp_path / "out")]) == 0
    assert "no source is heard" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_an_interruption_leaves_no_file(path, tmp_path):
    def interrupt_once_writing(_):
        if len(files_in(tmp_path)) > 1:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        earpoint.extract_files(path, "voices", on_progress=interrupt_once_writing)
    assert files_in(tmp_path) == ["both.wav"]


def test_a_full_disk_is_named_and_leaves_no_file(path, tmp_path):
    done = subprocess.run(
        [sys.executable, "-B", "-m", "earpoint", "extract", path, "-o", "voices"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000)),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1
    assert ".wav: cannot be written" in done.stderr
    assert files_in(tmp_path) == ["both.wav"]


@pytest.mark.usefixtures("small_blocks")
def test_memory_does_not_grow_with_the_length_and_progress_adds_up(both, tmp_path, monkeypatch):
    monkeypatch.setattr(separator, "WINDOW_S", 3.0)
    monkeypatch.setattr(extractor, "_MOST_BYTES_IN_MEMORY", 1)
    peaks = []
    for repeats in (7, 21):
        path = write_sound(tmp_path / "a.wav", Sound(np.tile(both.audio, (repeats, 1)), RATE_HZ))
        shares = []
        tracemalloc.start()
        written = earpoint.extract_files(
            path, tmp_path / str(repeats), mics="head", on_progress=shares.append
        )
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert sum(shares) == pytest.approx(1)
        for output in written:
            first, *_, last = np.split(soundfile.read(output)[0], repeats)
            assert level_db(last) == pytest.approx(level_db(first), abs=2)
    assert peaks[1] < peaks[0] + 2e6  # Keeping the further audio would take 5 MB.
