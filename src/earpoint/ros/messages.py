"""Estimates as standard messages. By REP 103, x is ahead and y is left, so yaw is the azimuth."""

import colorsys
import math
from collections.abc import Sequence

import numpy as np
from builtin_interfaces.msg import Duration, Time
from geometry_msgs.msg import Point, Pose, Quaternion, Vector3
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from earpoint.tracking.estimates import Estimate

_LIFETIME = Duration(nanosec=400_000_000)
"""A marker stays through the gaps between syllables."""
_TWIN_OPACITY = 0.35
_ARC_POINTS = 17
_HUE_STEP = 0.382  # The golden angle keeps any few hues apart.


def header_at(time_s: float, frame_id: str) -> Header:
    seconds, nanoseconds = divmod(round(max(time_s, 0) * 1e9), 10**9)
    return Header(stamp=Time(sec=seconds, nanosec=nanoseconds), frame_id=frame_id)


def pose_towards(azimuth_deg: float) -> Pose:
    """Return a pose 1 m away, facing outwards. Two ears give no distance."""
    half = math.radians(azimuth_deg) / 2
    turn = Quaternion(z=math.sin(half), w=math.cos(half))
    return Pose(position=_point(azimuth_deg), orientation=turn)


def markers_of(estimates: Sequence[Estimate], header: Header) -> MarkerArray:
    """Draw each source as an arrow with an arc for its margin, and its twin as a fainter one."""
    markers = []
    for estimate in estimates:
        number, margin_deg = estimate.source or 0, estimate.margin_deg or 0.0
        red, green, blue = colorsys.hsv_to_rgb(number * _HUE_STEP % 1, 0.8, 1.0)
        for name, azimuth_deg, opacity in (
            ("source", estimate.azimuth_deg, 1.0),
            ("twin", estimate.mirror_deg, _TWIN_OPACITY),
        ):
            colour = ColorRGBA(r=red, g=green, b=blue, a=opacity)
            arrow, arc = (
                Marker(header=header, ns=ns, id=number, type=kind, color=colour, lifetime=_LIFETIME)
                for ns, kind in ((name, Marker.ARROW), (f"{name} margin", Marker.LINE_STRIP))
            )
            if azimuth_deg is None:
                arrow.action = arc.action = Marker.DELETE
            else:
                arrow.points = [Point(), _point(azimuth_deg)]
                arrow.scale, arc.scale = Vector3(x=0.02, y=0.06, z=0.1), Vector3(x=0.02)
                arc_deg = azimuth_deg + np.linspace(-margin_deg, margin_deg, _ARC_POINTS)
                arc.points = [_point(each_deg) for each_deg in arc_deg]
            markers += [arrow, arc]
    return MarkerArray(markers=markers)


def _point(azimuth_deg: float) -> Point:
    return Point(x=math.cos(math.radians(azimuth_deg)), y=math.sin(math.radians(azimuth_deg)))
