"""The bounded views of long input."""

import numpy as np
import pytest

from earpoint import Estimate, Evidence
from earpoint.locating.overview import EstimatePool, EvidencePool

AZIMUTHS_DEG = np.array([-30.0, 0.0, 30.0])


@pytest.mark.parametrize(("frames", "run"), [(10, 1), (16, 1), (17, 2), (100, 8)])
@pytest.mark.parametrize("pieces", [1, 7])
def test_pooled_evidence_is_the_mean_of_each_run_of_frames(frames, run, pieces):
    times_s, density = np.arange(frames) * 0.1, np.random.default_rng(0).random((frames, 3))
    pool = EvidencePool(AZIMUTHS_DEG, most_frames=16)
    for piece in np.array_split(np.arange(frames), pieces):
        pool.add(Evidence(times_s[piece], AZIMUTHS_DEG, density[piece]))
    runs = [slice(start, start + run) for start in range(0, frames, run)]
    pooled = pool.evidence()
    np.testing.assert_allclose(pooled.times_s, [times_s[r].mean() for r in runs])
    np.testing.assert_allclose(pooled.density, [density[r].mean(axis=0) for r in runs], rtol=1e-6)


def test_ten_hours_of_estimates_stay_few_and_keep_a_single_clap():
    pool, clap = EstimatePool(hop_s=0.064), Estimate(12_345.6, 2, -70.0, None, 0.6)
    talk = [Estimate(time_s, 1, 31.0, None, 0.9) for time_s in np.arange(0, 36_000, 0.5).tolist()]
    pool.add(sorted([*talk, clap]))
    assert clap in pool.estimates()
    assert 1000 < len(pool.estimates()) < 5000
