"""The limit on BLAS threads."""

import numpy as np  # noqa: F401  It loads the BLAS.
from threadpoolctl import threadpool_info, threadpool_limits

from earpoint.util.process import one_blas_thread


def fewest_threads():
    return min(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas")


def test_the_limit_holds_until_its_last_user_leaves_and_then_the_callers_setting_returns():
    with threadpool_limits(2):
        with one_blas_thread:
            with one_blas_thread:
                assert fewest_threads() == 1
            assert fewest_threads() == 1
        assert fewest_threads() == 2
