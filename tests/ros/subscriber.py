"""Prints what the node publishes as JSON lines. A line on stdin, true or false, mutes it."""

import json
import sys
import threading

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseArray, PoseStamped
from std_msgs.msg import Bool, String
from visualization_msgs.msg import MarkerArray

TOPICS = {
    "earpoint/sources": PoseArray,
    "earpoint/talker": PoseStamped,
    "earpoint/markers": MarkerArray,
    "earpoint/rows": String,
    "diagnostics": DiagnosticArray,
}


def plain(value):
    if isinstance(value, bytes):
        return value[0]
    if hasattr(value, "get_fields_and_field_types"):
        return {name: getattr(value, name) for name in value.get_fields_and_field_types()}
    return list(value)


def printer(topic):
    return lambda message: print(json.dumps([topic, message], default=plain), flush=True)


rclpy.init()
node = rclpy.create_node("subscriber")
for topic, kind in TOPICS.items():
    node.create_subscription(kind, topic, printer(topic.split("/")[-1]), 100)
mute = node.create_publisher(Bool, "earpoint/mute", 1)
threading.Thread(target=rclpy.spin, args=[node], daemon=True).start()
for line in sys.stdin:
    mute.publish(Bool(data=json.loads(line)))
