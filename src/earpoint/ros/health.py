"""Wiring faults, dropouts and a missing yaw, as diagnostics."""

import math

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue

from earpoint.locating.listen import Listener

_PERIOD_S = 1.0
_DROPOUT_WARNS_S = 5.0
_STALE_YAW_S = 2.0


class Health:
    """Reports once a second, and at once when something changes. Times are Unix times."""

    def __init__(self, node_name: str, listener: Listener, yaw_joint: str | None) -> None:
        self.yaw_heard_s = -math.inf
        self._node_name, self._listener, self._yaw_joint = node_name, listener, yaw_joint
        self._lost_s = 0.0
        self._dropout_s = self._reported_s = -math.inf
        self._states: list[tuple[str, bytes, str]] = []

    def due(self, now_s: float) -> list[DiagnosticStatus]:
        """Return the statuses if it is time to send them, or else none."""
        states = [self._wiring(), self._audio(now_s)]
        if self._yaw_joint is not None:
            states.append(self._yaw(now_s))
        if states == self._states and now_s < self._reported_s + _PERIOD_S:
            return []
        self._states, self._reported_s = states, now_s
        return [self.status(*state) for state in states]

    def status(self, part: str, level: bytes, message: str) -> DiagnosticStatus:
        lost = KeyValue(key="lost_s", value=f"{self._listener.lost_s:.3f}")
        muted = KeyValue(key="muted", value=str(self._listener.stream.muted))
        return DiagnosticStatus(
            level=level,
            name=f"{self._node_name}: {part}",
            message=message,
            hardware_id=self._listener.name,
            values=[lost, muted] if part == "audio" else [],
        )

    def _wiring(self) -> tuple[str, bytes, str]:
        if findings := self._listener.stream.findings:
            return "wiring", DiagnosticStatus.ERROR, "; ".join(map(str, findings))
        return "wiring", DiagnosticStatus.OK, "no fault found"

    def _audio(self, now_s: float) -> tuple[str, bytes, str]:
        if self._listener.lost_s > self._lost_s:
            self._lost_s, self._dropout_s = self._listener.lost_s, now_s
        if now_s < self._dropout_s + _DROPOUT_WARNS_S:
            return "audio", DiagnosticStatus.WARN, f"dropped {self._lost_s:.2f} s of audio so far"
        return "audio", DiagnosticStatus.OK, "listening"

    def _yaw(self, now_s: float) -> tuple[str, bytes, str]:
        if now_s > self.yaw_heard_s + _STALE_YAW_S:
            return "yaw", DiagnosticStatus.WARN, f"joint_states does not give {self._yaw_joint}"
        return "yaw", DiagnosticStatus.OK, f"following {self._yaw_joint}"
