"""--start and --end."""

import csv
import io

import numpy as np
import pytest
from support.scenes import scene, speech, write_sound

import earpoint
from earpoint.audio.span import Span
from earpoint.cli.main import main


@pytest.fixture(scope="module")
def talk():
    """Two seconds on the left, and then two on the right."""
    return earpoint.Sound(np.vstack([scene(40, 2).audio, scene(-50, 2, seed=1).audio]), 16_000)


@pytest.mark.parametrize("size", [1, 7, 25, 1000])
def test_the_cut_is_exact_however_the_audio_arrives_and_nothing_later_is_read(size):
    blocks = iter(np.split(np.arange(1000), range(size, 1000, size)))
    assert list(np.concatenate(list(Span(0.25, 0.5).cut(blocks, 100, "")))) == list(range(25, 50))
    assert sum(map(len, blocks)) > 950 - size


def test_a_part_gives_the_answers_of_that_part_at_the_recordings_own_times(talk):
    part = earpoint.locate(talk, start_s=2, end_s=3.5)
    alone = earpoint.locate(talk.audio[32_000:56_000], 16_000).columns()
    np.testing.assert_allclose(part.columns()["azimuth_deg"], alone["azimuth_deg"], atol=0.01)
    np.testing.assert_allclose(part.columns()["time_s"], alone["time_s"] + 2)
    assert (part.start_s, part.duration_s) == (2, 1.5)
    assert part.plot().axes[0].get_xlim() == (2, 3.5)


def test_the_command_takes_seconds_or_a_clock_and_an_end_past_the_files(talk, tmp_path, capsys):
    path = str(write_sound(tmp_path / "talk.wav", talk))
    for flags, azimuth_deg in (["--end", "2"], 40), (["--start", "0:02", "--end", "1:00:00"], -50):
        assert main(["locate", path, "--summary", *flags]) == 0
        (row,) = csv.DictReader(io.StringIO(capsys.readouterr().out))
        assert float(row["azimuth_deg"]) == pytest.approx(azimuth_deg, abs=10)


def test_check_and_read_ears_take_a_part_too(talk, tmp_path):
    audio = talk.audio.copy()
    audio[:32_000, 1] = 0
    path = str(write_sound(tmp_path / "late-plug.wav", earpoint.Sound(audio, 16_000), "FLOAT"))
    assert main(["check", path]) == 1
    assert main(["check", path, "--start", "2"]) == 0
    part = earpoint.read_ears(path, start_s=1, end_s=3)
    np.testing.assert_array_equal(part.audio, audio[16_000:48_000])


def test_calibrate_and_evaluate_use_that_part_of_every_take(tmp_path, capsys):
    for azimuth_deg in (-60, -20, 20, 60):
        # Each talker is still walking over from the far side when the recording starts.
        audio = np.vstack([scene(-azimuth_deg, 2).audio, scene(azimuth_deg, 1.5).audio])
        write_sound(tmp_path / f"takes/{azimuth_deg}.wav", earpoint.Sound(audio, 16_000))
    takes, model = str(tmp_path / "takes"), str(tmp_path / "a.earpoint")
    assert main(["calibrate", takes, "--start", "2", "-o", model]) == 0
    assert earpoint.locate(scene(60), model=model).azimuth_deg == pytest.approx(60, abs=5)
    assert main(["evaluate", takes, "--model", model, "--start", "2"]) == 0
    (row,) = csv.DictReader(io.StringIO(capsys.readouterr().out))
    assert float(row["l1_deg"]) < 5


def test_render_places_that_part_of_the_dry_sound(tmp_path):
    dry = speech(3)
    part = earpoint.Sound(dry.audio[16_000:32_000], 16_000)
    for name, sound, flags in ("a", dry, ["--start", "1", "--end", "2"]), ("b", part, []):
        path, output = write_sound(tmp_path / f"dry-{name}.wav", sound), tmp_path / f"{name}.wav"
        assert main(["render", str(path), "--azimuth", "30", "-o", str(output), *flags]) == 0
    assert (tmp_path / "a.wav").read_bytes() == (tmp_path / "b.wav").read_bytes()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--start", "1:00"], "ends at 4 s, so nothing follows --start 60"),
        (["--start", "3", "--end", "2"], "--end must lie after --start"),
        (["--start", "-1"], "is not a time"),
        (["--end", "1,5"], "is not a time"),
    ],
)
def test_a_span_that_holds_nothing_is_refused(talk, tmp_path, capsys, flags, message):
    assert main(["locate", str(write_sound(tmp_path / "talk.wav", talk)), *flags])
    assert message in capsys.readouterr().err
