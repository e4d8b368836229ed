import pickle

import numpy as np
import pytest

from earpoint.errors import EarpointError
from earpoint.heads.yaw import read_yaw


@pytest.fixture
def yaw(tmp_path):
    def read(text):
        (tmp_path / "yaw.csv").write_text(text, encoding="utf-8")
        return read_yaw(tmp_path / "yaw.csv")

    return read


@pytest.mark.parametrize(
    "text",
    [
        "time_s,yaw_deg\n0.5,-10\n1.5,20.5\n",
        "IMU log\n\nYaw (°);Time [s];pitch\n−10°;0,5;1\n\n+20,5;1,500;2\n",
        "time_s\tyaw_deg\n[s]\tdeg\n1.5 s\t20.5 deg\n5e-1\t-10\n",
    ],
)
def test_turns_steadily_between_rows_and_holds_outside(yaw, text):
    assert list(yaw(text)(np.array([0, 1, 9]))) == [-10, 5.25, 20.5]


def test_turns_the_short_way_across_the_back_in_another_process_too(yaw):
    turn = pickle.loads(pickle.dumps(yaw("time_s,yaw_deg\n0,170\n1,-170\n")))
    assert turn(np.array([0.5])) == 180


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time_s,yaw\n0,1.57\n", "yaw_deg"),
        ("time_s,yaw_deg\ns,rad\n0,1.57\n", "the unit 'rad'"),
        ("time_ms,yaw_deg\n0,0\n", "time_s"),
        ("time_s,yaw_deg\n1700000000,0\n", "from the start of the audio"),
        ("time_s,yaw_deg\n0,0\n1,5\n0,90\n1,95\n", "line 4: gives another angle"),
        ('time_s,yaw_deg\n999.5,0\n"1,250",0\n', "line 3: .*thousands or decimals"),
        ("time_s,yaw_deg\n0,nan\n", "line 2: .*not a number"),
    ],
)
def test_doubtful_files_are_refused(yaw, text, message):
    with pytest.raises(EarpointError, match=message):
        yaw(text)
