"""The first paper's experiment, through the command, at a small size."""

import csv
import json

import numpy as np
import pytest
from support.scenes import speech, sphere_head, write_sofa, write_sound

from earpoint.audio.sound import Sound
from earpoint.cli.main import main
from earpoint.heads.responses import Responses
from earpoint.heads.rooms import reverberation
from earpoint.methods.gcc.waveforms import Correlator
from earpoint.papers.ben_reuven_singer import read_speakers
from earpoint.papers.ben_reuven_singer.corpus import record
from earpoint.papers.ben_reuven_singer.trials import Errors


def room(t60_s, head=None):
    head = head or sphere_head(10)
    echoes = reverberation(head, t60_s, np.random.default_rng(0))
    direct = np.pad(head.taps, ((0, 0), (0, len(echoes) - head.taps.shape[1]), (0, 0)))
    return Responses(head.azimuths_deg, direct + echoes, head.sample_rate_hz)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("paper")
    write_sofa(folder / "room.sofa", room(0.3))
    for number in range(4):
        write_sound(folder / f"speech/{number}-a.wav", speech(3, seed=number))
    return folder


def reproduce(folder, output, *options):
    inputs = ["--responses", folder / "room.sofa", "--speech", folder / "speech"]
    words = ["reproduce", "ben-reuven-singer", *inputs, "--segments", 200, "-o", output, *options]
    return main([str(word) for word in words])


def test_the_tables_stand_beside_the_papers(folder, tmp_path, capsys):
    assert reproduce(folder, tmp_path / "new") == 0
    lines = capsys.readouterr().out.splitlines()
    assert lines[0] == "table,method,error_pct,l1_deg,paper_error_pct,paper_l1_deg"
    rows = list(csv.DictReader(lines))
    assert [row["table"] for row in rows] == ["1"] * 4 + ["2"] * 5
    errors = {row["method"]: float(row["error_pct"]) for row in rows}
    assert errors["Max. Likl. PHAT + Fisher"] < errors["PHAT + Fisher"] / 2
    assert errors["PHAT + Peak-finding"] < errors["Equalized CrossCor + Peak-finding"]
    assert rows[0]["method"] == "PHAT + Poly Kernels, D=5"
    assert float(rows[0]["paper_error_pct"]) == 37.6
    assert sorted(path.name for path in (tmp_path / "new").iterdir()) == [
        "ben-reuven-singer-figure-1.png",
        "ben-reuven-singer-figure-3.png",
    ]


def test_the_perceptron_recovers_from_a_move_and_frozen_fisher_does_not(folder, tmp_path, capsys):
    elsewhere = write_sofa(tmp_path / "b.sofa", room(0.2, sphere_head(10, radius_m=0.07)))
    assert (
        reproduce(folder, tmp_path, "--moved-to", elsewhere, "--extras", "--format", "jsonl") == 0
    )
    rows = {row["method"]: row for row in map(json.loads, capsys.readouterr().out.splitlines())}
    errors = {method: row["error_pct"] for method, row in rows.items()}
    recovered = errors["Budget Perceptron, after 3800 segments"]
    assert recovered < errors["Budget Perceptron, after 0 segments"] - 20
    assert recovered < errors["Fisher, frozen"] - 20
    assert errors["PHAT + Widrow-Hoff"] > errors["PHAT + Fisher"]
    assert errors["Summed PHAT + Budget Perceptron"] < errors["PHAT + Budget Perceptron"] / 2
    assert 0 < rows["PHAT + Fisher"]["error_se_pct"] < 1


def test_the_halves_share_no_speaker_and_have_the_papers_size():
    seconds = np.arange(32_000) / 16_000
    speakers = [Sound(np.sin(2 * np.pi * hz * seconds), 16_000) for hz in (500, 2000)]
    corpus = record(sphere_head(), speakers, Correlator(13), 2000, np.random.default_rng(0))
    for half, tone_hz in [(corpus.training, 500), (corpus.test, 2000)]:
        assert len(half) == 19
        audio = half[9].audio
        assert len(Correlator(13).waveforms(audio)) == 2000
        power = np.abs(np.fft.rfft(audio[:16_000, 0])) ** 2
        assert 10 * np.log10(power[tone_hz] / np.delete(power, tone_hz).sum()) == pytest.approx(
            40, abs=0.5
        )


@pytest.mark.parametrize(
    ("names", "durations_s"),
    [
        (["19-198-0.flac", "19-227-1.flac", "26-495-0.flac"], [2, 1]),
        (["ann/a.wav", "ann/b/c.wav", "bo/a.wav"], [2, 1]),
        (["take_1.wav", "take_2.wav", "take_3.wav"], [1, 1, 1]),
    ],
)
def test_a_speakers_files_stay_together(tmp_path, names, durations_s):
    for name in names:
        write_sound(tmp_path / name, speech(1, 8000))
    assert [sound.duration_s for sound in read_speakers(tmp_path)] == durations_s


def test_errors_are_the_papers_measures():
    errors = Errors.of(np.array([0, 5, 9, 18]), np.array([0, 6, 9, 15]))
    assert (errors.error_pct, errors.error_se_pct, errors.l1_deg) == (50, 25, 10)


def test_what_cannot_be_run_is_explained(folder, tmp_path, capsys):
    lonely = write_sound(tmp_path / "one/a.wav", speech()).parent
    coarse = write_sofa(tmp_path / "coarse.sofa", room(0.3, sphere_head(15)))
    for options, message in [
        (["--speech", lonely], "a speaker each"),
        (["--responses", coarse], "every 10°"),
        (["--segments", 10], "segments must lie"),
        (["--head", coarse], "--head belongs to koshkina-bouse"),
        (["-o", coarse], "is not a folder"),
    ]:
        assert reproduce(folder, tmp_path, *options) == 1
        assert message in capsys.readouterr().err
    assert main(["reproduce", "koshkina-bouse"]) == 1
    assert "needs --head" in capsys.readouterr().err
