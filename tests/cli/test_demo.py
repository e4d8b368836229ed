import csv
import io
import re
from pathlib import Path

import numpy as np
import pytest
import soundfile

from earpoint import Segment
from earpoint.cli.main import main
from earpoint.demo.scene import Event, beside_the_truth


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_demo_finds_where_who_and_what_on_microphones_that_it_is_not_told_about(capsys):
    assert main(["demo"]) == 0
    out, err = capsys.readouterr()
    assert "synthetic" in err
    (width_cm,) = re.findall(r"took them for a [a-z ]+ ([\d.]+) cm", err)
    assert 9 <= float(width_cm) <= 17  # A bare pair with this ball's delays is 15 to 18 cm apart.

    rows = list(csv.DictReader(io.StringIO(out)))
    assert [(row["truth"], row["source"], row["speech"]) for row in rows] == [
        ("man", "1", "true"),
        ("woman", "2", "true"),
        ("chime", "3", "false"),
        ("man", "1", "true"),
    ]
    for row in rows:
        assert float(row["azimuth_deg"]) == pytest.approx(float(row["true_deg"]), abs=10)
        for edge in ("start_s", "end_s"):
            assert float(row[edge]) == pytest.approx(float(row[f"true_{edge}"]), abs=0.6)

    def power(source, start_s, end_s):
        audio, rate_hz = soundfile.read(f"earpoint-demo-source-{source}.wav")
        return np.mean(audio[round(start_s * rate_hz) : round(end_s * rate_hz)] ** 2)

    man_alone, woman_alone = (0.5, 1.7), (2.7, 3.9)
    assert power(1, *man_alone) > 10 * power(2, *man_alone)
    assert power(2, *woman_alone) > 10 * power(1, *woman_alone)
    assert not Path("earpoint-demo-source-3.wav").exists()
    assert soundfile.info("earpoint-demo.wav").channels == 2
    assert Path("earpoint-demo.png").read_bytes().startswith(b"\x89PNG")


def test_the_demo_takes_names_that_are_free():
    mine = [Path("earpoint-demo.png"), Path("earpoint-demo-2-source-1.wav")]
    for path in mine:
        path.write_bytes(b"\x89PNG of my own")
    assert main(["demo"]) == 0
    assert [path.read_bytes() for path in mine] == [b"\x89PNG of my own"] * 2
    assert all(path.name.startswith("earpoint-demo-3") for path in {*Path().iterdir()} - {*mine})
    assert Path("earpoint-demo-3.png").exists()


def test_a_miss_and_a_ghost_each_get_a_row():
    heard, missed = Event("man", 0, 1, 45), Event("woman", 0, 1, -35)
    right, late = (Segment(at_s, at_s + 1, 1, 44, -30, True, None, 1) for at_s in (0, 5))
    pairs = beside_the_truth([right, late], [heard, missed])
    assert list(pairs) == [(right, heard), (None, missed), (late, None)]
