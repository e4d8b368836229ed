import pickle
import tracemalloc

import numpy as np
import pytest

from earpoint.errors import EarpointError
from earpoint.heads.yaw import read_yaw


@pytest.fixture
def yaw(tmp_path):
    def read(text, **options):
        (tmp_path / "yaw.csv").write_text(text, encoding="utf-8")
        return read_yaw(tmp_path / "yaw.csv", **options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "time_s,yaw_deg\n0.5,-10\n1.5,20.5\n",
        "IMU log\n\nYaw (°);Time [s];pitch\n−10°;0,5;1\n\n+20,5;1,500;2\n",
        "time_s\tyaw_deg\n[s]\tdeg\n1.5 s\t20.5 deg\n5e-1\t-10\n",
        "time,yaw\nms,deg\n500,-10\n1500,20.5\n",
        "Time (µs);Yaw (rad)\n500000;-0,17453293\n1500000;0,35779250\n",
        "time_s,yaw_deg\n0.5,-10\n0.7,NaN\n0.8,\n1.5,20.5\n",
    ],
)
def test_turns_steadily_between_rows(yaw, text):
    assert yaw(text)(np.array([0, 1, 2])) == pytest.approx([-10, 5.25, 20.5])


def test_turns_the_short_way_across_the_back_in_another_process_too(yaw):
    turn = pickle.loads(pickle.dumps(yaw("time_s,yaw_deg\n0,170\n1,-170\n")))
    assert turn(np.array([0.5])) == 180


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time_s,yaw\n0,1.57\n", "yaw_deg"),
        ("time_s,yaw_deg\ns,rad\n0,1.57\n", "unit of 'yaw_deg' with 'rad' below"),
        ("time,yaw_deg\n0,0\n", "call it time_s"),
        ("time_s,yaw_deg\n1700000000,0\n", "from the start of the audio"),
        ("time_s,yaw_deg\n0,0\n1,5\n0,90\n1,95\n", "line 4: gives another angle"),
        ('time_s,yaw_deg\n999.5,0\n"1,250",0\n', "line 3: .*thousands or decimals"),
        ("time_s,yaw_deg\n0,nan\n", "line 2: .*not a number"),
    ],
)
def test_doubtful_files_are_refused(yaw, text, message):
    with pytest.raises(EarpointError, match=message):
        yaw(text)


def test_small_angles_need_their_unit_unless_they_are_whole(yaw):
    text, at_s = "time_s,yaw_deg\n0,0\n1,1.5\n", np.array([1.0])
    with pytest.raises(EarpointError, match="could be in radians"):
        yaw(text)
    assert yaw(text, yaw_unit="deg")(at_s) == 1.5
    assert yaw(text, yaw_unit="rad")(at_s) == pytest.approx(85.94, abs=0.01)
    assert yaw("time_s,yaw_deg\n0,5\n")(at_s + 99) == 5


def test_a_long_log_takes_a_few_times_its_size(yaw):
    text = "time_s,yaw_deg\n" + "".join(f"{n / 1000:.3f},{n % 360}.125\n" for n in range(100_000))
    yaw(text[:9999].rpartition("\n")[0])  # What is loaded once does not count.
    tracemalloc.start()
    turn = yaw(text)
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert turn(np.array([99.999])) % 360 == pytest.approx(99_999 % 360 + 0.125)
    assert peak_bytes < 10 * len(text)
