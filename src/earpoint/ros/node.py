"""The node: `listen` on the main thread, and ROS's callbacks on another."""

import io
import math
import threading
import time
import warnings
from contextlib import ExitStack

import rclpy
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import PoseArray, PoseStamped
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, Header, String
from visualization_msgs.msg import MarkerArray

from earpoint.errors import EarpointError
from earpoint.locating.listen import Listener, listen
from earpoint.output.rows import RowWriter
from earpoint.ros.health import Health
from earpoint.ros.messages import header_at, markers_of, pose_towards
from earpoint.ros.parameters import NodeOptions, read_parameters
from earpoint.tracking.estimates import Estimate

_DEPTH = 10
_OLDEST_JOINT_STAMP_S = 1.0
_TALKER_PAUSE_S = 0.7


def run_node(ros_arguments: list[str]) -> None:
    """Publish until the audio ends or an exception, such as `KeyboardInterrupt`, ends it."""
    with ExitStack() as resources:
        try:
            rclpy.init(args=ros_arguments, signal_handler_options=SignalHandlerOptions.NO)
        except RuntimeError as error:
            raise EarpointError(f"ROS did not start: {' '.join(str(error).split())}") from None
        resources.callback(rclpy.try_shutdown)
        node = Node("earpoint", automatically_declare_parameters_from_overrides=True)
        resources.callback(node.destroy_node)
        resources.enter_context(warnings.catch_warnings())
        warnings.showwarning = lambda message, *_, **__: node.get_logger().warning(str(message))

        options, keywords = read_parameters(node)
        listener = resources.enter_context(listen(**keywords, turns=True))
        topics = _Topics(node, listener, options)
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        callbacks = threading.Thread(target=executor.spin, daemon=True)
        callbacks.start()
        resources.callback(callbacks.join)
        resources.callback(executor.shutdown)
        node.get_logger().info(f"Listening to {listener.name} at {listener.sample_rate_hz} Hz")
        try:
            for estimates in listener.moments():
                if isinstance(estimates, list):
                    topics.publish(estimates)
        except EarpointError as error:
            topics.publish_failure(error)
            raise


class _Topics:
    def __init__(self, node: Node, listener: Listener, options: NodeOptions) -> None:
        self._node, self._listener, self._options = node, listener, options
        self._simulated = node.get_parameter("use_sim_time").value
        self._health = Health(node.get_name(), listener, options["yaw_joint"])
        self._talker = Estimate(-math.inf)
        self._sources = node.create_publisher(PoseArray, "~/sources", _DEPTH)
        self._talkers = node.create_publisher(PoseStamped, "~/talker", _DEPTH)
        self._markers = node.create_publisher(MarkerArray, "~/markers", _DEPTH)
        self._rows = node.create_publisher(String, "~/rows", _DEPTH)
        self._diagnostics = node.create_publisher(DiagnosticArray, "/diagnostics", _DEPTH)
        node.create_subscription(Bool, "~/mute", self._mute, _DEPTH)
        if options["yaw_joint"] is not None:
            # Best effort, which matches a publisher of either kind.
            node.create_subscription(
                JointState, "joint_states", self._turn, qos_profile_sensor_data
            )

    def publish(self, estimates: list[Estimate]) -> None:
        """Send the estimates of one moment."""
        unix_time_s = estimates[0].unix_time_s or 0.0
        header = self._header(unix_time_s)
        heard = [estimate for estimate in estimates if estimate.source is not None]
        poses = [pose_towards(estimate.azimuth_deg or 0.0) for estimate in heard]
        self._sources.publish(PoseArray(header=header, poses=poses))
        if talker := self._choose_talker(heard):
            self._talkers.publish(PoseStamped(header=header, pose=poses[heard.index(talker)]))
        if heard and self._markers.get_subscription_count():
            self._markers.publish(markers_of(heard, header))
        if self._rows.get_subscription_count():
            RowWriter(Estimate._fields, "jsonl", lines := io.StringIO()).write(estimates)
            for line in lines.getvalue().splitlines():
                self._rows.publish(String(data=line))
        if statuses := self._health.due(unix_time_s):
            self._diagnostics.publish(DiagnosticArray(header=header, status=statuses))

    def publish_failure(self, error: EarpointError) -> None:
        status = self._health.status("audio", DiagnosticStatus.ERROR, str(error))
        self._diagnostics.publish(
            DiagnosticArray(header=self._header(time.time()), status=[status])
        )

    def _choose_talker(self, heard: list[Estimate]) -> Estimate | None:
        """Take the loudest voice and stay with it until it pauses, or a head would swing about."""
        last, speaking = self._talker, self._listener.stream.speaking
        voices = [
            estimate
            for estimate in heard
            if estimate.source in speaking
            and (estimate.source == last.source or estimate.time_s > last.time_s + _TALKER_PAUSE_S)
        ]
        if not voices:
            return None
        self._talker = max(voices, key=lambda voice: (voice.source == last.source, voice.level_db))
        return self._talker

    def _mute(self, message: Bool) -> None:
        (self._listener.mute if message.data else self._listener.unmute)()

    def _turn(self, state: JointState) -> None:
        positions = dict(zip(state.name, state.position, strict=False))
        radians = positions.get(self._options["yaw_joint"], math.nan)
        if not math.isfinite(radians):
            return
        now_s, stamp = time.time(), state.header.stamp
        read_s = stamp.sec + stamp.nanosec / 1e9 - self._clock_offset_s()
        # A stamp may be missing, or from a computer whose clock is set wrong.
        if not now_s - _OLDEST_JOINT_STAMP_S < read_s <= now_s:
            read_s = now_s
        sign = -1 if self._options["yaw_clockwise"] else 1
        self._listener.set_yaw(sign * math.degrees(radians), read_s)
        self._health.yaw_heard_s = now_s

    def _header(self, unix_time_s: float) -> Header:
        return header_at(unix_time_s + self._clock_offset_s(), self._options["frame_id"])

    def _clock_offset_s(self) -> float:
        if not self._simulated:
            return 0.0
        return float(self._node.get_clock().now().nanoseconds / 1e9 - time.time())
