"""Turn a simulated head towards a talker, in a closed loop.

    python examples/turn_to_talker.py [TALKER_DEG]

With no model, a head that stands still cannot tell front from back. Given its yaw, the stream
settles that as soon as the head moves, so the head also finds a talker behind it.
"""

import sys

import numpy as np

import earpoint
from earpoint.angles import wrap_deg
from earpoint.heads.sounds import synthetic_speech

RATE_HZ = 16_000
BLOCK_S = 0.02
DURATION_S = 6.0
FASTEST_TURN_DEG_S = 90.0


class SimulatedRobot:
    """A rigid sphere on a motor, near someone who talks. Put your own robot in its place."""

    def __init__(self, talker_deg):
        self.yaw_deg = 0.0
        self._talker_deg = talker_deg
        self._rng = np.random.default_rng(0)
        self._head = earpoint.sphere_responses(0.0875, np.arange(-179, 181), RATE_HZ)
        self._voice = synthetic_speech(DURATION_S + 1, RATE_HZ, self._rng)
        self._position = 0

    def turn_towards(self, world_deg):
        """Move for the length of one block."""
        reach_deg = FASTEST_TURN_DEG_S * BLOCK_S
        self.yaw_deg += float(np.clip(wrap_deg(world_deg - self.yaw_deg), -reach_deg, reach_deg))

    def read_microphones(self):
        """Return the next block, (samples, 2), left ear first."""
        off_deg = wrap_deg(self._head.azimuths_deg + self.yaw_deg - self._talker_deg)
        taps = self._head.taps[np.abs(off_deg).argmin()]
        samples = round(BLOCK_S * RATE_HZ)
        dry = self._voice[self._position : self._position + samples + len(taps) - 1]
        self._position += samples
        ears = np.column_stack([np.convolve(dry, ear_taps, "valid") for ear_taps in taps.T])
        return ears + self._rng.normal(0, 3e-4, ears.shape)


def main(talker_deg=130.0):
    robot = SimulatedRobot(talker_deg)
    stream = earpoint.load().stream(RATE_HZ, sources=1)
    target_deg = robot.yaw_deg
    for block in range(1, round(DURATION_S / BLOCK_S) + 1):
        robot.turn_towards(target_deg)
        for estimate in stream.push(robot.read_microphones(), head_yaw_deg=robot.yaw_deg):
            # Steer by the world azimuth: it stays put while the head turns, so nothing overshoots.
            if estimate.world_azimuth_deg is not None and estimate.confidence > 0.5:
                target_deg = estimate.world_azimuth_deg
        if block % 25 == 0:
            facing_deg = wrap_deg(robot.yaw_deg)
            print(f"{block * BLOCK_S:3.1f} s  target {target_deg:6.1f}  facing {facing_deg:6.1f}")


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
