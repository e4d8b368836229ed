"""Front or back, from how a source moves past a head that turns.

When the head turns left, a source in front moves right and one behind moves left. But the source
may be walking, and a steady turn past someone who stands behind sounds just like the same turn
after someone in front who walks twice as fast. So four accounts compete: front or behind, standing
or walking. Each is a Kalman filter on the azimuth in the world, and they are merged as in a
generalized pseudo-Bayesian filter. What tells them apart is a head that changes its speed, or one
that turns faster than people walk: the wrong twin would have to keep pace with it.

`python -m benchmarks sides` measures what the constants give on validation scenes.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from earpoint.angles import mirror_deg, wrap_deg

# Answers closer together than this share their errors.
_STEP_S, _STEP_DEG = 0.2, 5.0
_YAW_JITTER_DEG, _YAW_MEMORY_S = 4.0, 2.0
_ERROR_DEG, _MORE_ERROR_ON_AXIS_DEG = 3.0, 5.0
_LAG_S = 0.03
_VARIANCE_PER_TURN_DEG = 0.7  # A model of another size misreads each turn by a share of it.
_WALK_VARIANCE = 35.0**2  # in degrees a second
_WANDER_VARIANCE_PER_S = 1.5**2
_CHANGES_OF_GAIT_PER_S = 0.05
_STRAY_PER_DEG = 1e-5
_LEAST_WEIGHT = 1e-6
# A head is more often turned after a walker in front than a walker behind keeps pace with it.
_ODDS_FOR_FRONT, _ODDS_FOR_BEHIND, _ODDS_TO_KEEP = 30.0, 1000.0, 10.0


class _Account(NamedTuple):
    """A probability, an azimuth in the world with its speed, and their covariance."""

    weight: float
    world_deg: float
    speed_deg_s: float
    variance: float
    covariance: float
    speed_variance: float


class SideFinder:
    """Tells one source from its twin behind the head.

    Attributes
    ----------
    settled
        The side is beyond reasonable doubt.
    """

    def __init__(self) -> None:
        self.settled = self._behind = False
        self._accounts: dict[tuple[bool, bool], _Account] = {}  # by (behind, walking)
        self._time_s = self._turning_s = -math.inf
        self._yaw_deg = self._recent_turn_deg = 0.0

    def resolve(self, time_s: float, lateral_deg: float, yaw_deg: float) -> float:
        """Return the azimuth from the head: behind if that is settled, else `lateral_deg`."""
        step_s = time_s - self._time_s
        turn_deg = wrap_deg(yaw_deg - self._yaw_deg) if self._accounts else 0.0
        if step_s >= _STEP_S or abs(turn_deg) >= _STEP_DEG:
            self._time_s, self._yaw_deg = time_s, yaw_deg
            self._recent_turn_deg *= math.exp(-step_s / _YAW_MEMORY_S)
            self._recent_turn_deg += turn_deg
            if abs(self._recent_turn_deg) > _YAW_JITTER_DEG:
                self._turning_s = time_s
            self._weigh(step_s, abs(turn_deg), lateral_deg)
            self._decide()
        return mirror_deg(lateral_deg) if self.settled and self._behind else lateral_deg

    def _weigh(self, step_s: float, turn_deg: float, lateral_deg: float) -> None:
        twins_deg = {
            False: lateral_deg + self._yaw_deg,
            True: mirror_deg(lateral_deg) + self._yaw_deg,
        }
        error_deg = _ERROR_DEG + _MORE_ERROR_ON_AXIS_DEG * (lateral_deg / 90) ** 4
        noise = error_deg**2 + (_LAG_S * turn_deg / step_s) ** 2
        branches: dict[tuple[bool, bool], list[_Account]] = defaultdict(list)
        for behind, twin_deg in twins_deg.items():
            for walking in (False, True):
                # The first answer, or one that is another source's, starts the account afresh.
                old = self._accounts.get((behind, walking))
                weight = _STRAY_PER_DEG * (old.weight if old else 1)
                fresh = _Account(weight, twin_deg, 0, 4 * noise, 0, walking * _WALK_VARIANCE)
                branches[behind, walking].append(fresh)
        for (_, was_walking), old in self._accounts.items():
            for walking, predicted in _futures(old, was_walking, step_s, turn_deg):
                for behind, twin_deg in twins_deg.items():
                    if corrected := _corrected(predicted, twin_deg, noise):
                        branches[behind, walking].append(corrected)
        total = sum(account.weight for each in branches.values() for account in each)
        self._accounts = {key: _merged(each, total) for key, each in branches.items()}

    def _decide(self) -> None:
        front, back = sides = [
            self._accounts[behind, False].weight + self._accounts[behind, True].weight
            for behind in (False, True)
        ]
        behind, odds = back > front, max(sides) / min(sides)
        if self.settled and behind == self._behind:
            self.settled = odds > _ODDS_TO_KEEP
        elif self._time_s < self._turning_s + _YAW_MEMORY_S:
            self.settled = odds > (_ODDS_FOR_BEHIND if behind else _ODDS_FOR_FRONT)
        else:
            # Over minutes at rest, a sensor's jitter would add up to a side.
            self.settled = False
            for key, account in self._accounts.items():
                self._accounts[key] = account._replace(weight=account.weight / sides[key[0]])
        self._behind = behind


def _futures(
    old: _Account, walking: bool, step_s: float, turn_deg: float
) -> Iterator[tuple[bool, _Account]]:
    """Yield whether the source walks and where it is, if it goes on, stops, or sets off anew."""
    weight, world_deg, speed_deg_s, variance, covariance, speed_variance = old
    variance += _VARIANCE_PER_TURN_DEG * turn_deg
    changed = -math.expm1(-_CHANGES_OF_GAIT_PER_S * step_s)
    wander = walking * _WANDER_VARIANCE_PER_S * step_s
    going_on = _Account(
        weight * (1 - changed),
        world_deg + speed_deg_s * step_s,
        speed_deg_s,
        variance + step_s * (2 * covariance + step_s * (speed_variance + wander / 3)),
        covariance + step_s * (speed_variance + wander / 2),
        speed_variance + wander,
    )
    yield walking, going_on
    # The change may have come at any moment of the step.
    world_deg += speed_deg_s * step_s / 2
    variance += step_s * (covariance + step_s * (speed_variance / 4 + speed_deg_s**2 / 12))
    for new_variance in (0.0, _WALK_VARIANCE):
        spread = variance + new_variance * step_s**2 / 3, new_variance * step_s / 2, new_variance
        yield bool(new_variance), _Account(weight * changed / 2, world_deg, 0, *spread)


def _corrected(predicted: _Account, heard_deg: float, noise: float) -> _Account | None:
    """Return the account after a Kalman update, or None if it is out of the question."""
    weight, world_deg, speed_deg_s, variance, covariance, speed_variance = predicted
    miss_deg, spread = wrap_deg(heard_deg - world_deg), variance + noise
    if miss_deg**2 > 40 * spread:
        return None
    kept = noise / spread
    return _Account(
        weight * math.exp(-(miss_deg**2) / (2 * spread)) / math.sqrt(math.tau * spread),
        heard_deg - kept * miss_deg,
        speed_deg_s + covariance / spread * miss_deg,
        kept * variance,
        kept * covariance,
        speed_variance - covariance**2 / spread,
    )


def _merged(accounts: list[_Account], total_weight: float) -> _Account:
    """Return one account with the mean and covariance of several."""
    weight = sum(each.weight for each in accounts)
    world_deg = sum(each.weight * each.world_deg for each in accounts) / weight
    speed_deg_s = sum(each.weight * each.speed_deg_s for each in accounts) / weight
    variance = covariance = speed_variance = 0.0
    for each in accounts:
        share = each.weight / weight
        off_deg, off_deg_s = each.world_deg - world_deg, each.speed_deg_s - speed_deg_s
        variance += share * (each.variance + off_deg**2)
        covariance += share * (each.covariance + off_deg * off_deg_s)
        speed_variance += share * (each.speed_variance + off_deg_s**2)
    weight = max(weight / total_weight, _LEAST_WEIGHT)
    return _Account(weight, world_deg, speed_deg_s, variance, covariance, speed_variance)
