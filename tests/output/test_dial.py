import pytest

from earpoint.output.dial import draw_dial
from earpoint.tracking.estimates import Estimate


def where(lines, mark):
    return next((row, line.index(mark)) for row, line in enumerate(lines) if mark in line)


@pytest.mark.parametrize(
    ("azimuth_deg", "above", "to_the_left"), [(45, True, True), (-135, False, False)]
)
def test_the_dial_looks_down_on_a_head_that_faces_up(azimuth_deg, above, to_the_left):
    lines = draw_dial("", [Estimate(0, 1, azimuth_deg, None, 0.9)], [0, 0]).plain.splitlines()
    (row, column), (head_row, head_column) = where(lines, "@"), where(lines, "^")
    assert (row < head_row, column < head_column) == (above, to_the_left)


def test_the_dial_gives_sources_confidence_and_levels():
    text = draw_dial(
        "[red] mic", [Estimate(0, 2, 30.2, 149.8, 0.87, margin_deg=12)], [0.1, 1.0]
    ).plain
    assert text.startswith("[red] mic")
    assert "#2  +30 or +150 +-12 deg   87% sure" in text
    assert "=" in "".join(text.splitlines()[2:6])
    left, right = text.splitlines()[-2:]
    assert left.endswith("-20 dBFS")
    assert right.endswith("0 dBFS clipping")
