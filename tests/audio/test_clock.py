"""Late audio is kept and missing audio is counted, from nothing but the times of arrival."""

import numpy as np
import pytest

from earpoint.audio.clock import Arrival, CaptureClock, WallClock

RATE_HZ = 8000
BLOCK = 80


def place(numbers, times_s, *, can_lose=True, overflow_at=None):
    """Each block's samples hold the number of the 10 ms in which it was really captured."""
    clock = CaptureClock(RATE_HZ, can_lose=can_lose)
    return clock, [
        capture
        for number, time_s in zip(numbers, times_s, strict=True)
        for capture in clock.place(
            Arrival(np.full((BLOCK, 2), number), 500 + time_s, number == overflow_at)
        )
    ]


def errors_s(captures):
    return np.array([c.start_sample - c.audio[0, 0] * BLOCK for c in captures]) / RATE_HZ


def test_a_stall_that_catches_up_loses_nothing():
    numbers = np.arange(600)
    times_s = np.where((numbers > 100) & (numbers < 400), 4.0, numbers / 100)
    _, captures = place(numbers, times_s)
    assert len(captures) == 600
    assert not errors_s(captures).any()


def test_an_unflagged_loss_inside_a_burst_leaves_every_time_true():
    numbers = np.r_[0:1200, 1500:1700]
    times_s = np.where((numbers > 100) & (numbers < 1500), 15.0, numbers / 100)
    _, captures = place(numbers, times_s)
    assert np.abs(errors_s(captures)).max() <= 0.03
    assert [c.audio[0, 0] for c in captures[-195:]] == list(range(1505, 1700))


def test_a_short_loss_is_counted_where_the_device_flags_it():
    numbers = np.r_[0:100, 105:200]
    _, captures = place(numbers, numbers / 100, overflow_at=105)
    assert len(captures) >= len(numbers) - 3
    assert np.abs(errors_s(captures)).max() < 0.002


@pytest.mark.parametrize("drift", [-3e-4, 3e-4])
def test_jitter_and_a_drifting_converter_are_no_loss_and_the_wall_time_follows(drift):
    numbers = np.arange(60_000)
    times_s = numbers / 100 * (1 + drift) + np.random.default_rng(0).uniform(0, 0.009, 60_000)
    _, captures = place(numbers, times_s)
    assert len(captures) == len(numbers)
    assert not errors_s(captures).any()
    moved_s = captures[-1].origin_unix_s - captures[100].origin_unix_s
    assert moved_s == pytest.approx(600 * drift, abs=0.02)


def test_a_pipe_that_pauses_keeps_its_samples_and_moves_its_origin():
    numbers = np.arange(300)
    _, captures = place(numbers, numbers / 100 + 5 * (numbers >= 100), can_lose=False)
    assert len(captures) == 300
    assert not errors_s(captures).any()
    assert captures[-1].origin_unix_s - captures[0].origin_unix_s == pytest.approx(5, abs=0.02)


def test_audio_that_outruns_the_clock_is_not_live():
    assert place(range(400), np.arange(400) / 100)[0].live
    assert not place(range(400), np.arange(400) / 10_000)[0].live


def test_stamps_keep_rising_when_the_clock_is_set_back_and_then_catch_up():
    times_s = np.arange(0, 10, 0.064)
    origins_s = np.where(times_s < 2, 1000.0, 999.0)
    stamps_s = np.array(list(map(WallClock().stamp, times_s, origins_s)))
    assert np.diff(stamps_s).min() > 0.03
    untouched = (times_s < 2) | (times_s > 4.1)
    np.testing.assert_array_equal(stamps_s[untouched], (origins_s + times_s)[untouched])


def test_a_sample_is_awaited_until_its_whole_block_is_due(monkeypatch):
    numbers = np.arange(10)
    clock, _ = place(numbers, 0.01 * (numbers + 1))
    monkeypatch.setattr("time.monotonic", lambda: 500.1)
    waits_s = [clock.wait_s(10 * BLOCK + ahead) for ahead in (1, BLOCK, BLOCK + 1)]
    assert waits_s == pytest.approx([0.01, 0.01, 0.02], abs=0.0015)
