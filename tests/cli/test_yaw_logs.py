"""`--yaw` with logs as people have them: the right direction in the room, or the reason why not."""

import csv
import io
import subprocess
import sys

import numpy as np
import pytest
from support.messages import complaints
from support.scenes import scene, write_sound

from earpoint.cli.main import main

TIMES_S = np.arange(31) / 10
YAWS_DEG = np.interp(TIMES_S, [1, 2], [0, 50])
TALKER_DEG = 20


@pytest.fixture(scope="module")
def turn(tmp_path_factory):
    sound = scene(lambda times_s: TALKER_DEG - np.interp(times_s, TIMES_S, YAWS_DEG), 3.0)
    return str(write_sound(tmp_path_factory.mktemp("yaw") / "turn.wav", sound))


@pytest.fixture
def locate(turn, tmp_path, capsys):
    def run(times=TIMES_S, yaws=YAWS_DEG, header="time_s,yaw_deg", encoding="utf-8", words=()):
        rows = [f"{time:g},{yaw:g}" for time, yaw in zip(times, yaws, strict=False)]
        (tmp_path / "yaw.csv").write_text("\r\n".join([header, *rows]), encoding)
        inputs = [] if "-" in words else [turn]
        status = main(["locate", *inputs, "--yaw", str(tmp_path / "yaw.csv"), *words])
        out, err = capsys.readouterr()
        return status, list(csv.DictReader(io.StringIO(out))), err

    return run


@pytest.mark.parametrize(
    "log",
    [
        {},
        {"header": "Time (s),Yaw (°)", "encoding": "cp1252"},
        {"encoding": "utf-16"},
        {"header": "time_ms,yaw_rad", "times": 1000 * TIMES_S, "yaws": np.radians(YAWS_DEG)},
        {"yaws": np.radians(YAWS_DEG), "words": ["--yaw-unit", "rad"]},
        {"yaws": -YAWS_DEG % 360, "words": ["--yaw-positive", "right"]},
        {"yaws": np.where(TIMES_S == 1.5, np.nan, YAWS_DEG)},
        {"times": np.arange(-50, 9000) / 10, "yaws": np.pad(YAWS_DEG, (50, 9000), "edge")},
        {"times": [0, 1, 2, 9999], "yaws": [0, 0, 50, 50]},
        {"times": TIMES_S[:18], "words": ["--end", "1.7"]},
    ],
)
def test_the_talker_stays_put_in_the_room(locate, log):
    status, rows, err = locate(**log)
    assert (status, complaints(err)) == (0, [])
    world_deg = [float(row["world_azimuth_deg"]) for row in rows if row["source"] == "1"]
    assert np.percentile(world_deg, [15, 85]) == pytest.approx([TALKER_DEG] * 2, abs=8)


@pytest.mark.parametrize(
    ("log", "cause"),
    [
        ({"times": TIMES_S + 5000}, "starts at 5000 s"),
        ({"times": TIMES_S * 1000}, "call the column time_ms"),
        ({"times": range(3001), "yaws": np.repeat(YAWS_DEG, 100)}, "call the column time_ms"),
        ({"times": TIMES_S[:9]}, "ends at 0.8 s, but the audio goes on to 3.00 s"),
        ({"yaws": np.where(abs(TIMES_S - 1.5) < 0.65, np.nan, YAWS_DEG)}, "no yaw from 0.8 s"),
        ({"yaws": np.radians(YAWS_DEG)}, "radians; give --yaw-unit rad"),
    ],
)
def test_a_log_that_does_not_fit_gives_no_row(locate, log, cause):
    status, rows, err = locate(**log)
    assert (status, rows) == (1, [])
    assert cause in err


@pytest.mark.parametrize(
    ("times", "cause"), [(TIMES_S * 1000, "time_ms"), (TIMES_S[:9], "ends at")]
)
def test_a_stream_of_unknown_length_is_held_to_its_log_too(locate, turn, monkeypatch, times, cause):
    with subprocess.Popen(["cat", turn], stdout=subprocess.PIPE) as sender:
        monkeypatch.setattr(sys, "stdin", sender.stdout)
        status, rows, err = locate(times, words=["-", "--summary"])
    assert (status, rows) == (1, [])
    assert cause in err
