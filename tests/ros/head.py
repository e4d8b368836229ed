"""A simulated head in a room, which turns to the node's talker. It prints its yaw as it goes.

What it hears goes to the sound server: knocks on its right, and soon a softer voice on its left.
"""

import fcntl
import json
import math
import subprocess
import threading
import time

import numpy as np
import rclpy
from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from support.scenes import sphere_head
from support.voices import ANSWER, RATE_HZ, spoken

TALKER_DEG, KNOCK_DEG, TALK_FROM_S = 55, -50, 1.5
BLOCK_SAMPLES, STEP_DEG = 320, 1.2


def say(line):
    """In one write, as two threads do it."""
    print(f"{line}\n", end="", flush=True)


def sounds():
    voice = np.concatenate([np.zeros(round(TALK_FROM_S * RATE_HZ)), spoken(), spoken(ANSWER)])
    rng, since_s = np.random.default_rng(0), np.arange(len(voice)) / RATE_HZ % 0.6
    ring = sum(np.sin(2 * np.pi * hz * since_s) for hz in (190, 430, 770, 1300))
    knocks = (rng.normal(size=len(voice)) + ring / 2) * np.exp(-since_s / 0.02)
    return {TALKER_DEG: voice / 4, KNOCK_DEG: knocks * spoken().std() / 2 / knocks.std()}


def heard(start, yaw_deg):
    block = np.random.default_rng(start).normal(0, 1e-4, (BLOCK_SAMPLES, 2))
    for world_deg, dry in SOUNDS.items():
        taps = HEAD.taps[np.abs(HEAD.azimuths_deg + yaw_deg - world_deg).argmin()]
        part = dry[start : start + BLOCK_SAMPLES + len(taps) - 1]
        block += np.column_stack([np.convolve(part, ear, "valid") for ear in taps.T])
    return block.astype("<f4").tobytes()


def aim(message):
    """The pose is in the head's frame as it was when the sound was captured."""
    global target_deg
    stamp, turn = message.header.stamp, message.pose.orientation
    then_deg = np.interp(stamp.sec + stamp.nanosec / 1e9, *np.transpose(history))
    target_deg = then_deg + math.degrees(2 * math.atan2(turn.z, turn.w))


def note(message):
    if (world_deg := json.loads(message.data)["world_azimuth_deg"]) is not None:
        say(f"source {world_deg}")
    connected.set()


HEAD, SOUNDS = sphere_head(1, frontal=False), sounds()
history, target_deg, connected = [(time.time(), 0.0)], 0.0, threading.Event()
rclpy.init()
node = rclpy.create_node("head")
talker = node.create_subscription(PoseStamped, "earpoint/talker", aim, 10)
node.create_subscription(String, "earpoint/rows", note, 10)
joints = node.create_publisher(JointState, "joint_states", 10)
threading.Thread(target=rclpy.spin, args=[node], daemon=True).start()
connected.wait()

layout = ["--format=float32le", f"--rate={RATE_HZ}", "--channels=2", "--latency-msec=100"]
with subprocess.Popen(["pacat", "-d", "ears", *layout], 0, stdin=subprocess.PIPE) as player:
    # With a short pipe, the player sets the pace.
    fcntl.fcntl(player.stdin, fcntl.F_SETPIPE_SZ, 4096)
    for start in range(0, len(SOUNDS[KNOCK_DEG]) - RATE_HZ // 10, BLOCK_SAMPLES):
        yaw_deg = history[-1][1] + float(np.clip(target_deg - history[-1][1], -STEP_DEG, STEP_DEG))
        history.append((time.time(), yaw_deg))
        joints.publish(JointState(name=["arm", "neck"], position=[1.0, math.radians(yaw_deg)]))
        player.stdin.write(heard(start, yaw_deg))
        say(f"yaw {yaw_deg}")
say("done")
threading.Event().wait()
