"""`earpoint segments`, with each format read back by a reader that users have."""

import io
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas
import pytest
import soundfile
from praatio.textgrid import openTextgrid
from pyannote.database.util import load_rttm
from support.messages import complaints
from support.voices import RATE_HZ, interview

import earpoint
from earpoint.cli.main import main

NAME = "Zoë's #1 interview.wav"


@pytest.fixture(scope="module")
def turns():
    return earpoint.segments(interview()[0], RATE_HZ)


@pytest.fixture
def segments(tmp_path, monkeypatch, capsys):
    """Run the command beside an interview and a silence, and return the file of its output."""
    monkeypatch.chdir(tmp_path)
    soundfile.write(NAME, interview()[0], RATE_HZ, "FLOAT")
    soundfile.write("silence.wav", np.zeros((RATE_HZ, 2)), RATE_HZ)

    def run(*words, status=0):
        assert main(["segments", *words]) == status
        out, err = capsys.readouterr()
        assert bool(complaints(err)) == bool(status)
        Path("out").write_text(err if status else out, encoding="utf-8")
        return Path("out")

    return run


def assert_spans(spans_s, turns):
    np.testing.assert_allclose(spans_s, [turn[:2] for turn in turns], atol=0.006)


@pytest.mark.parametrize(
    ("format", "read"),
    [
        ("table", lambda path: pandas.read_csv(path, sep=r"\s{2,}", engine="python")),
        ("csv", pandas.read_csv),
        ("jsonl", lambda path: pandas.read_json(path, lines=True)),
    ],
)
def test_pandas_reads_the_rows(segments, turns, format, read):
    rows = read(segments(NAME, "--format", format))
    assert ",".join(rows).startswith("file,start_s,end_s,source,azimuth_deg,level_db,speech,")
    assert set(rows.file) == {NAME}
    assert (rows.speech.dtype, list(rows.speech)) == (bool, [True, True, True, False])
    assert_spans(rows[["start_s", "end_s"]], turns)
    np.testing.assert_allclose(rows.iloc[:, 3:6], [turn[2:5] for turn in turns], atol=0.06)


def test_pyannote_reads_the_speakers_of_a_batch_and_passes_over_other_sounds(segments, turns):
    shutil.copy(NAME, "again.wav")
    path = segments(NAME, "silence.wav", "again.wav", "--format", "rttm")
    recordings = load_rttm(path)
    assert recordings.keys() == {"Zoë_s__1_interview", "again"}
    spans, _, speakers = zip(*recordings["again"].itertracks(yield_label=True), strict=True)
    assert speakers == ("source1", "source2", "source1")
    assert_spans([tuple(span) for span in spans], turns[:3])
    assert load_rttm(path, keep_type="NON-SPEECH")["again"].labels() == ["source3"]


def test_audacitys_labels_are_three_cells_between_tabs(segments, turns):
    labels = pandas.read_csv(segments(NAME, "--format", "audacity"), sep="\t", header=None)
    assert_spans(labels[[0, 1]], turns)
    assert labels[2][3] == f"source 3: sound at {turns[3].azimuth_deg:.0f} deg"


def test_praatio_reads_a_tier_for_each_source(segments, turns):
    grid = openTextgrid(segments(NAME, "--format", "textgrid"), includeEmptyIntervals=False)
    assert grid.validate("error")
    assert grid.tierNames == ("source 1", "source 2", "source 3")
    assert grid.maxTimestamp == pytest.approx(turns.duration_s)
    assert_spans([entry[:2] for entry in grid.getTier("source 1").entries], turns[::2])
    assert [tier.entries[0].label.split()[0] for tier in grid] == ["speech", "speech", "sound"]


def test_a_recording_without_turns_still_gives_a_sound_file(segments):
    assert pandas.read_csv(segments("silence.wav")).empty
    grid = openTextgrid(segments("silence.wav", "--format", "textgrid"), False)
    assert [tier.entries for tier in grid] == [()]


def test_a_batch_that_a_format_cannot_tell_apart_is_refused(segments):
    refusal = segments(NAME, "silence.wav", "--format", "textgrid", status=1)
    assert "one recording" in refusal.read_text()
    shutil.copy("silence.wav", "silence.w64")
    refusal = segments("silence.wav", "silence.w64", "--format", "rttm", status=1)
    assert "same name" in refusal.read_text()


def test_stdin_gives_the_files_turns(segments):
    turns = earpoint.segments(NAME, mics="head")
    command = [sys.executable, "-m", "earpoint", "segments", "-", "--speech-only", "--mics=head"]
    done = subprocess.run(command, input=Path(NAME).read_bytes(), capture_output=True, check=True)
    assert_spans(pandas.read_csv(io.BytesIO(done.stdout))[["start_s", "end_s"]], turns[:3])


def test_the_plot_has_a_lane_for_each_source_and_a_bar_for_each_turn(segments, turns):
    segments("silence.wav", "--plot", "turns.png")
    assert Path("turns.png").read_bytes().startswith(b"\x89PNG")
    (axes,) = turns.plot().axes
    lanes = [label.get_text().split(",")[0] for label in axes.get_yticklabels()]
    assert lanes == ["source 2", "source 3", "source 1"]
    bars = [path.get_extents() for lane in axes.collections for path in lane.get_paths()]
    assert_spans(sorted(tuple(bar.intervalx) for bar in bars), turns)
