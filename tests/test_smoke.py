"""The main paths through the dependencies. CI runs this on the newest Python too."""

import csv
import io
from pathlib import Path

import pytest
from support.encoders import ffmpeg
from support.scenes import scene, speech, write_sofa, write_sound

from earpoint.cli import batch
from earpoint.cli.main import main

pytestmark = pytest.mark.filterwarnings("error::DeprecationWarning:earpoint")


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_sound(Path("talk.wav"), scene(40, 2.0, sample_rate_hz=48_000))

    def command(words):
        status = main(words.split())
        out, err = capsys.readouterr()
        assert status == 0, err
        return list(csv.DictReader(io.StringIO(out)))

    return command


def test_a_batch_of_every_family_of_formats_on_workers(run, monkeypatch):
    names = ["talk.flac", "talk.ogg", "talk.mp3", "talk.m4a"]
    for name in names:
        ffmpeg("talk.wav", name, "-b:a", "256k", "-metadata", "title=café".encode("cp1252"))
    Path("yaw.csv").write_text("Time (s);Yaw (°)\n0;10,5\n2;10,5\n", "cp1252")
    monkeypatch.setattr(batch, "_WORTH_WORKERS_S", 0)
    rows = run(f"locate {' '.join(names)} --summary --sources 1 --yaw yaw.csv --jobs 2")
    found_deg = {row["file"]: float(row["world_azimuth_deg"]) for row in rows}
    assert found_deg == pytest.approx(dict.fromkeys(names, 50.5), abs=6)


@pytest.mark.parametrize("method", ["steered", "peak"])
def test_a_model_from_a_sofa_file_finds_a_scene_rendered_through_it(run, method):
    write_sofa("head.sofa")
    write_sound(Path("dry.wav"), speech(2.0, 22_050))
    run(f"calibrate head.sofa --method {method} -o head.earpoint")
    run("render dry.wav --head head.sofa --azimuth -30 -o scene.flac")
    row, *_ = run("locate scene.flac --model head.earpoint --summary --plot scene.png")
    assert float(row["azimuth_deg"]) == pytest.approx(-30, abs=5)
    assert Path("scene.png").read_bytes().startswith(b"\x89PNG")


def test_turns_are_found_and_written_for_praat(run):
    row, *_ = run("segments talk.wav")
    assert float(row["azimuth_deg"]) == pytest.approx(40, abs=6)
    assert main(["segments", "talk.wav", "--format", "textgrid"]) == 0
