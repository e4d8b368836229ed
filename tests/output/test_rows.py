"""Rows in the three formats."""

import csv
import io
import json

import numpy as np
import pytest

from earpoint.output.rows import RowWriter


def written(columns, rows, format):
    file = io.StringIO()
    with RowWriter(columns, format, file) as writer:
        writer.write(rows)
    return file.getvalue()


COLUMNS = ("file", "time_s", "source", "azimuth_deg")
ROWS = [("a.wav", 0.0641, np.int64(1), np.float32(-12.345678)), ("long.wav", 10.0, None, None)]


def test_csv_is_the_default_away_from_a_terminal():
    assert written(COLUMNS, ROWS, None) == (
        "file,time_s,source,azimuth_deg\na.wav,0.064,1,-12.35\nlong.wav,10.000,,\n"
    )


def test_json_lines_carry_numbers_and_nulls():
    assert [json.loads(line) for line in written(COLUMNS, ROWS, "jsonl").splitlines()] == [
        {"file": "a.wav", "time_s": 0.064, "source": 1, "azimuth_deg": -12.35},
        {"file": "long.wav", "time_s": 10.0, "source": None, "azimuth_deg": None},
    ]


def test_a_table_lines_up():
    assert written(COLUMNS, ROWS, "table").splitlines() == [
        "file      time_s  source  azimuth_deg",
        "a.wav       0.06       1        -12.3",
        "long.wav   10.00",
    ]


def test_no_rows_still_give_a_header():
    assert written(COLUMNS, [], "csv") == "file,time_s,source,azimuth_deg\n"


def test_rounding_keeps_azimuths_in_range_and_zero_unsigned():
    assert written(["a_deg", "b_deg"], [(-179.999, -0.001)], "csv").endswith("180.00,0.00\n")
    assert "-" not in written(["a_deg", "b_deg"], [(-179.999, -0.001)], "table")


def test_nan_is_null_because_json_has_no_nan():
    assert json.loads(written(["error_deg"], [(np.nan,)], "jsonl")) == {"error_deg": None}


@pytest.mark.parametrize("name", ["=cmd.wav", "+1.wav", "-30.wav", "@home.wav", "\t=1+1"])
def test_a_spreadsheet_finds_no_formula_and_the_path_still_leads_to_its_file(name):
    _, row = csv.reader(io.StringIO(written(["file", "model"], [(name, name)], "csv")))
    assert row == [f"./{name}", f"'{name}"]


@pytest.mark.parametrize("name", ['a,"b".wav', "a;b.wav", "a\nb.wav", "[red]é {0}.wav", "-"])
def test_names_come_back_as_they_were(name):
    assert list(csv.reader(io.StringIO(written(["file"], [(name,)], "csv"))))[1] == [name]
    assert json.loads(written(["file"], [(name,)], "jsonl")) == {"file": name}


def test_a_table_shows_markup_as_typed_and_disarms_control_codes():
    lines = written(["file"], [("[red]é {0}.wav",), ("\x1b[2J\n.wav",)], "table").splitlines()
    assert lines[1:] == ["[red]é {0}.wav", r"\x1b[2J\n.wav"]
