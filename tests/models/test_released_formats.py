"""Models saved by released versions open whole. Never remake these files; add a folder instead."""

from pathlib import Path

import numpy as np
import pytest
from support.scenes import scene

import earpoint
from earpoint.models.archive import read_archive

SAVED = sorted(Path(__file__).parent.glob("format-*/*.earpoint"))


@pytest.mark.parametrize("path", SAVED, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_released_model_opens_whole_and_still_locates(path):
    stored, model = read_archive(path), earpoint.load(path)
    state = model.method.state()
    assert (model.origin, state.settings) == (stored.origin, stored.state.settings)
    assert state.arrays.keys() == stored.state.arrays.keys()
    for name, array in stored.state.arrays.items():
        np.testing.assert_array_equal(state.arrays[name], array)
    assert earpoint.locate(scene(40), model=model).azimuth_deg == pytest.approx(40, abs=6)
