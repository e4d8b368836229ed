import csv
import io
import json

import numpy as np
import pytest
from support.scenes import scene, sphere_head, write_sofa, write_sound

import earpoint
from earpoint.audio.inputs import ArrayAudio
from earpoint.cli import cues
from earpoint.cli.main import main

CUES = ["frequency_hz", "itd_s", "ild_db", "coherence", "ipd_deg", "level_db"]
NOISE = 0.1 * np.random.default_rng(0).standard_normal((8000, 1))


def rows_of(capsys, *words):
    assert main(["cues", *map(str, words)]) == 0
    printed = capsys.readouterr()
    assert not printed.err
    return list(csv.DictReader(io.StringIO(printed.out)))


@pytest.mark.parametrize("summary", [False, True])
def test_the_command_prints_what_python_returns(summary, tmp_path, capsys):
    path = write_sound(tmp_path / "talk.wav", scene(40, t60_s=0.3))
    words = ["--summary"] * summary + ["--start", "0:00.2", "--window", 0.04, "--low-hz", 200]
    rows = rows_of(capsys, path, *words, "--plot", tmp_path / "cues.png")
    columns = earpoint.cues(path, summary=summary, start_s=0.2, window_s=0.04, low_hz=200).columns()
    assert list(rows[0]) == ["file", *columns] == ["file", *["time_s"] * (not summary), *CUES]
    for name, values in columns.items():
        printed = [float(row[name] or "nan") for row in rows]
        np.testing.assert_allclose(printed, values, atol=1e-7 if name == "itd_s" else 0.051)
    assert (tmp_path / "cues.png").stat().st_size


@pytest.mark.parametrize(
    ("right", "ild_db", "ipd_deg"),
    [(1, "0.00", "0.00"), (0.5, "6.02", "0.00"), (-1, "0.00", "180.00"), (0, "", "")],
)
def test_laboratory_stimuli_are_no_wiring_faults(right, ild_db, ipd_deg, tmp_path, capsys):
    path = write_sound(tmp_path / "n.wav", earpoint.Sound(NOISE * [1, right], 16_000), "FLOAT")
    rows = rows_of(capsys, path, "--summary")
    assert {(row["ild_db"], row["ipd_deg"]) for row in rows} == {(ild_db, ipd_deg)}


def test_heads_give_their_cues_against_azimuth(tmp_path, capsys):
    sofa = write_sofa(tmp_path / "head.sofa", sphere_head(30))
    earpoint.calibrate(sphere_head()).save(model := tmp_path / "robot.earpoint")
    rows = rows_of(capsys, sofa, model, "--high-hz", 500, "--plot", tmp_path / "cues.svg")
    assert list(rows[0]) == ["file", "azimuth_deg", *CUES]
    assert {row["file"] for row in rows} == {str(sofa), str(model)}
    for row in rows:
        assert np.sign(float(row["itd_s"])) == np.sign(float(row["azimuth_deg"]))
    assert {path.name for path in tmp_path.glob("*.svg")} == {"cues-head.svg", "cues-robot.svg"}


def test_a_folder_of_responses_is_a_head_and_an_elevation_picks_its_ring(tmp_path, capsys):
    for elevation_deg, radius_m in ((0, 0.09), (40, 0.045)):
        head = sphere_head(30, radius_m=radius_m)
        for azimuth_deg, taps in zip(head.azimuths_deg, head.taps, strict=True):
            path = tmp_path / f"azi_{azimuth_deg:g}_ele_{elevation_deg}.wav"
            write_sound(path, earpoint.Sound(taps, head.sample_rate_hz), "FLOAT")
    level, raised = (
        rows_of(capsys, "--head", tmp_path, "--high-hz", 100, *words)[-1]
        for words in ([], ["--elevation", 40])
    )
    assert level["azimuth_deg"] == raised["azimuth_deg"] == "90.00"
    assert float(raised["itd_s"]) == pytest.approx(float(level["itd_s"]) / 2, rel=0.02)
    assert earpoint.cues(tmp_path, high_hz=100).itd_s[-1] == pytest.approx(
        float(level["itd_s"]), abs=1e-7
    )


def test_ctrl_c_ends_stdin_and_still_gives_its_summary(monkeypatch, capsys):
    def interrupted(_):
        yield np.float32(NOISE * [1, 0.5])
        raise KeyboardInterrupt

    monkeypatch.setattr(ArrayAudio, "blocks", interrupted)
    monkeypatch.setattr(cues, "open_input", lambda *_: ArrayAudio(NOISE * [1, 1], 16_000, None))
    assert main(["cues", "-", "--summary"]) == 130
    assert ",6.02," in capsys.readouterr().out


def test_what_is_not_defined_is_null_in_json_and_blank_in_a_table(tmp_path, capsys):
    path = write_sound(tmp_path / "quiet.wav", earpoint.Sound(0 * NOISE * [1, 1], 16_000))
    assert main(["cues", str(path), "--summary", "--format", "jsonl"]) == 0
    assert json.loads(capsys.readouterr().out.splitlines()[0])["itd_s"] is None
    assert main(["cues", str(path), "--summary", "--format", "table"]) == 0
    assert capsys.readouterr().out.splitlines()[1].split() == [str(path), "115"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["n.wav", "head.sofa"], "one kind at a time"),
        (["n.wav", "--elevation", "30"], "--elevation picks"),
        (["n.wav", "--max-itd", "500"], "--max-itd must lie"),
        (["missing.earpoint"], "no such file"),
        (["n.wav", "--plot", "n.wav"], "not the name of an image"),
    ],
)
def test_a_mistake_gets_one_line(words, cause, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_sound(tmp_path / "n.wav", earpoint.Sound(NOISE * [1, 1], 16_000))
    assert main(["cues", *words]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
