import csv
import io
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import soundfile
from support.scenes import speech, sphere_head, write_sofa, write_sound

import earpoint
from earpoint.audio.sound import Sound
from earpoint.cli.main import main
from earpoint.rendering.files import render_file


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_sound(tmp_path / "dry.wav", speech(2), "FLOAT")
    return lambda line: (main(line.split()), *capsys.readouterr())


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_a_raised_source_lies_on_the_cone_of_a_smaller_azimuth(run):
    assert run("render dry.wav --azimuth 90 --elevation 60 -o sphere.wav")[0] == 0
    model = earpoint.calibrate(sphere_head())
    assert earpoint.locate("sphere.wav", model=model).azimuth_deg == pytest.approx(30, abs=2)
    assert rows(Path("sphere.truth.csv").read_text())[0]["elevation_deg"] == "60.00"

    raised = earpoint.sphere_responses(elevation_deg=60)
    places = [[azimuth_deg, 60, 1.5] for azimuth_deg in raised.azimuths_deg]
    write_sofa(Path("raised.sofa"), raised, SourcePosition=places)
    assert run("render dry.wav --head raised.sofa --azimuth 90 --elevation 60 -o b.wav")[0] == 0
    assert earpoint.locate("b.wav", model=model).azimuth_deg == pytest.approx(30, abs=2)
    with pytest.raises(earpoint.EarpointError, match="for an elevation of 0°"):
        earpoint.render(speech(), sphere_head(), 90, elevation_deg=60)


def test_evaluate_reads_the_truth_of_a_fixed_source(run):
    assert run("render dry.wav --azimuth 32 --t60 0.3 --snr 20 -o =a.wav")[0] == 0
    (score,) = rows(run("evaluate =a.truth.csv --per-angle")[1])
    assert float(score["azimuth_deg"]) == 32
    assert float(score["l1_deg"]) < 5


def test_the_truth_of_a_moving_source_renders_it_again(run):
    assert run("render dry.wav --azimuth -60:60 -o a.wav")[0] == 0
    truth = rows(Path("a.truth.csv").read_text())
    assert [float(value) for value in truth[150].values()] == [1.5, 30]
    assert run("render dry.wav --path a.truth.csv -o b.wav")[0] == 0
    assert Path("b.wav").read_bytes() == Path("a.wav").read_bytes()
    assert "moving source" in run("evaluate a.truth.csv")[2]


def test_the_command_gives_what_python_gives(run, tmp_path):
    write_sofa(tmp_path / "head.sofa")
    assert (
        run("render dry.wav --head head.sofa --azimuth -45 --t60 0.2 --no-hiss -o a.flac")[0] == 0
    )
    expected = earpoint.render(speech(2), sphere_head(), -45, t60_s=0.2, hiss_db=None)
    np.testing.assert_allclose(soundfile.read("a.flac")[0], expected.audio, atol=1e-5)


def test_loud_stereo_is_mixed_down_and_does_not_clip(run, tmp_path):
    write_sound(tmp_path / "dry.wav", Sound(np.sign(speech().audio)[:, None] * [1.0, 1.0], 44_100))
    status, _, err = run("render dry.wav --azimuth 90 --snr 0 -o a.wav")
    audio, rate_hz = soundfile.read("a.wav")
    assert (status, rate_hz) == (0, 44_100)
    assert "mixed down" in err
    assert 0.2 < abs(audio).max() <= 0.99


@pytest.mark.usefixtures("small_blocks")
def test_memory_stays_far_below_a_long_files_size(tmp_path):
    long = write_sound(tmp_path / "long.wav", Sound(np.tile(speech(2).audio, 120), 48_000))
    tracemalloc.start()
    render_file(long, tmp_path / "a.wav", sphere_head(sample_rate_hz=48_000), 30)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < (tmp_path / "a.wav").stat().st_size / 2


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("dry.wav --azimuth 0 -o dry.wav", "would overwrite"),
        ("dry.wav --azimuth 0 -o a.mp3", ".flac"),
        ("dry.wav --azimuth 0 --t60 -1 -o a.wav", "--t60 must"),
        ("dry.wav --azimuth 0 --head dry.wav -o a.wav", "not a SOFA file"),
        ("lost.wav --azimuth 0 -o a.wav", "no such file"),
    ],
)
def test_failures_are_one_line_and_leave_nothing_behind(run, tmp_path, line, message):
    status, _, err = run(f"render {line}")
    assert (status, err.count("\n")) == (1, 1)
    assert message in err
    assert [path.name for path in tmp_path.iterdir()] == ["dry.wav"]
