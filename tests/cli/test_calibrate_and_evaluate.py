import csv
import io
import json

import pytest
from support.scenes import scene, speech, sphere_head, write_sofa, write_sound

import earpoint
from earpoint.cli.main import main

ROBOT = sphere_head(radius_m=0.045)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("robot")
    for number, azimuth_deg in enumerate(range(-60, 61, 30)):
        sound = scene(azimuth_deg, 2, head=ROBOT, seed=number, snr_db=25)
        write_sound(folder / "takes" / f"{azimuth_deg}.wav", sound)
    earpoint.calibrate(ROBOT).save(folder / "robot.earpoint")
    return folder


@pytest.fixture
def run(folder, monkeypatch, capsys):
    monkeypatch.chdir(folder)
    return lambda line: (main(line.split()), *capsys.readouterr())


def test_calibrate_ends_with_the_held_out_error_on_stderr(run):
    status, out, err = run("calibrate takes -o new.earpoint")
    assert (status, out) == (0, "")
    assert err.splitlines()[-1].startswith("Held-out error: mean")
    assert "5 takes" in earpoint.load("new.earpoint").origin["calibrated from"]


def test_options_speech_and_update_reach_the_method(run, folder):
    write_sofa(folder / "head.sofa", sphere_head(15, radius_m=0.045))
    write_sound(folder / "voices" / "one.wav", speech(4))
    first = "calibrate head.sofa -o old.earpoint --method perceptron --speech voices"
    assert run(f"{first} --budget 60 --step-deg 15")[0] == 0
    assert len(earpoint.load("old.earpoint").method.grid.azimuths_deg) == 13
    before = (folder / "old.earpoint").read_bytes()

    status, _, err = run("calibrate takes --update old.earpoint -o updated.earpoint")
    assert status == 0
    assert "Before the update" in err
    assert "updated from" in earpoint.load("updated.earpoint").origin
    assert run("calibrate takes --update old.earpoint -o old.earpoint")[0] == 1
    assert (folder / "old.earpoint").read_bytes() == before


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("calibrate takes -o takes/30.wav", "would overwrite"),
        ("calibrate takes -o robot.earpoint --positive right", "--channels 2,1"),
        ("calibrate takes -o robot.earpoint --bins 9", "no option --bins"),
        ("calibrate takes/30.wav -o robot.earpoint", "without a label"),
        ("calibrate nothing.sofa -o robot.earpoint", "no such file"),
        ("calibrate -o robot.earpoint", "--live"),
        ("evaluate takes --channels 2,1", "--positive right"),
        ("evaluate takes --window 0", "window"),
        ("evaluate takes --plot confusions.txt", "image"),
    ],
)
def test_failures_are_one_line_and_change_no_file(run, folder, line, message):
    before = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    status, out, err = run(line)
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert message in err
    assert {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()} == before


def test_help_lists_every_methods_options(run):
    status, out, _ = run("calibrate --help")
    assert status == 0
    assert all(flag in out for flag in ("--kernel", "--feature", "--ego-noise", "--live"))


def test_models_are_compared_on_the_same_decisions(run, folder):
    status, out, _ = run("evaluate takes --model robot.earpoint --builtin --plot confusions.png")
    own, built_in = csv.DictReader(io.StringIO(out))
    assert (status, own["model"], built_in["model"]) == (0, "robot.earpoint", "built-in")
    assert own["decisions"] == built_in["decisions"]
    assert float(own["l1_deg"]) < min(2, float(built_in["l1_deg"]))
    assert float(own["error_pct"]) == 0
    assert (folder / "confusions.png").read_bytes().startswith(b"\x89PNG")


def test_a_take_sized_window_gives_what_locate_gives(run):
    out = run("evaluate takes --per-angle --window 60 --format jsonl")[1]
    rows = {row["azimuth_deg"]: row for row in map(json.loads, out.splitlines())}
    assert list(rows) == [-60, -30, 0, 30, 60]
    located = earpoint.locate("takes/30.wav", sources=1, min_confidence=0)
    assert rows[30]["bias_deg"] == pytest.approx(located.azimuth_deg - 30, abs=0.01)


def test_a_rear_label_is_folded_for_a_model_that_cannot_tell_front_from_back():
    evaluation = earpoint.evaluate([(scene(150), 150)], {"own": earpoint.calibrate(sphere_head())})
    assert evaluation.decisions["own"].per_angle[30].l1_deg < 2


def test_a_recorders_takes_are_scored_by_their_list_and_not_their_counter(tmp_path, capsys):
    rows = ["file,azimuth_deg"]
    for count, azimuth_deg in ((10, -45), (20, 0), (30, 45)):
        write_sound(tmp_path / f"ZOOM00{count}.flac", scene(azimuth_deg, 2.0, seed=count))
        rows.append(f"ZOOM00{count}.flac,{azimuth_deg}")
    (tmp_path / "Labels.CSV").write_text("\n".join(rows))
    assert main(["evaluate", "--builtin", str(tmp_path), "--format", "jsonl"]) == 0
    assert json.loads(capsys.readouterr().out)["l1_deg"] < 4
