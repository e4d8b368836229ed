"""--start and --end."""

import csv
import io

import numpy as np
import pytest
from support.scenes import scene, write_sound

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
