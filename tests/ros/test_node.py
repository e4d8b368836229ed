"""The node on a real rclpy and a real sound server, with its subscribers in other processes."""

import json
import math
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from support.ros import with_ros
from support.sound_server import RATE_HZ, Command, sound_server
from support.voices import spoken, stage

import earpoint
from earpoint.cli.main import main

HERE = Path(__file__).parent
MUTED = {"key": "muted", "value": "True"}
DEVICE = ["device:=pulse", f"sample_rate_hz:={RATE_HZ}"]


def node(environment, *parameters):
    words = [word for parameter in parameters for word in ("-p", parameter)]
    return Command("ros", "--ros-args", *words, environment=environment)


@contextmanager
def running(folder, script, *parameters):
    with sound_server() as server:
        environment = with_ros(server.environment, folder)
        with (
            node(environment, *DEVICE, *parameters) as earpoint_node,
            Command(
                program=[HERE / script], environment=environment, stdin=subprocess.PIPE
            ) as peer,
            peer.process.stdin,
        ):
            earpoint_node.err.wait_for("Listening to pulse")
            yield server, earpoint_node, peer


def next_message(subscriber, topic, wanted=lambda message: True):
    def fits(line):
        return json.loads(line)[0] == topic and wanted(json.loads(line)[1])

    return json.loads(subscriber.out.wait_for(fits))[1]


def messages(subscriber, topic):
    return [message for name, message in map(json.loads, subscriber.out.all) if name == topic]


def next_status(subscriber, part, level, text=""):
    def fits(status):
        state = (status["name"], status["level"])
        return state == (f"earpoint: {part}", level) and text in status["message"]

    next_message(subscriber, "diagnostics", lambda array: any(map(fits, array["status"])))


def stamp_s(message):
    return message["header"]["stamp"]["sec"] + message["header"]["stamp"]["nanosec"] / 1e9


def bearing_deg(point):
    return math.degrees(math.atan2(point["y"], point["x"]))


def test_every_topic_tells_of_a_talker_and_diagnostics_of_what_goes_wrong(tmp_path):
    voice = earpoint.Sound(stage(2.5, (spoken(), 40, 0.1)), 16_000).at_rate(RATE_HZ)
    parameters = ["frame_id:=skull", "offset_deg:=10", "yaw_joint:=neck", "modle:=a.earpoint"]
    with running(tmp_path, "subscriber.py", *parameters) as (server, earpoint_node, subscriber):
        next_status(subscriber, "yaw", 1, "neck")
        next_message(subscriber, "rows")
        started_s = time.time()
        with server.playing(np.tile(voice, (20, 1))):
            talker = next_message(subscriber, "talker", lambda m: stamp_s(m) > started_s + 1)
            assert 0 < time.time() - stamp_s(talker) < 5
            markers = next_message(subscriber, "markers")["markers"]
        with server.playing(np.tile(voice * [1, 0], (20, 1))):
            next_status(subscriber, "wiring", 2, "the right channel is dead")
        server.control("suspend-sink", "ears", "1")
        time.sleep(0.5)
        server.control("suspend-sink", "ears", "0")
        next_status(subscriber, "audio", 1, "dropped")
        subscriber.process.stdin.write(b"true\n")
        subscriber.process.stdin.flush()
        next_message(subscriber, "diagnostics", lambda array: str(MUTED) in str(array))
        server.process.kill()
        next_status(subscriber, "audio", 2, "disappeared")
        assert earpoint_node.finish() == 1
    assert "no parameter is called modle" in earpoint_node.err.text
    assert "Traceback" not in earpoint_node.err.text

    assert talker["header"]["frame_id"] == "skull"
    turn = talker["pose"]["orientation"]
    assert math.degrees(2 * math.atan2(turn["z"], turn["w"])) == pytest.approx(50, abs=10)
    sources = messages(subscriber, "sources")
    assert (np.diff(list(map(stamp_s, sources))) > 0).all()
    assert talker["pose"] in next(s for s in sources if s["header"] == talker["header"])["poses"]
    rows = [json.loads(message["data"]) for message in messages(subscriber, "rows")]
    row = min(rows, key=lambda row: abs(row["unix_time_s"] - stamp_s(talker)))
    assert tuple(row) == earpoint.Estimate._fields
    assert row["unix_time_s"] == pytest.approx(stamp_s(talker), abs=0.001)
    assert row["azimuth_deg"] == pytest.approx(bearing_deg(talker["pose"]["position"]), abs=0.01)
    drawn = {m["ns"]: [bearing_deg(point) for point in m["points"]] for m in markers[:4]}
    assert drawn["source"][-1] + drawn["twin"][-1] == pytest.approx(200)
    row = min(rows, key=lambda row: abs(row["unix_time_s"] - stamp_s(markers[0])))
    edges_deg = row["azimuth_deg"] + row["margin_deg"] * np.array([-1, 1])
    assert np.take(drawn["source margin"], [0, -1]) == pytest.approx(edges_deg, abs=0.02)


def test_a_head_turns_to_a_talker_and_not_to_a_louder_knock(tmp_path):
    with running(tmp_path, "head.py", "yaw_joint:=neck") as (_, earpoint_node, head):
        head.out.wait_for("done")
        earpoint_node.process.terminate()
        assert earpoint_node.finish() == 0
    assert "Traceback" not in earpoint_node.err.text
    yaws_deg, sources_deg = (
        [float(line.split()[1]) for line in head.out.all if line.startswith(kind)]
        for kind in ("yaw", "source")
    )
    assert sources_deg[0] == pytest.approx(-50, abs=10)
    assert np.median([deg for deg in sources_deg if deg > 0]) == pytest.approx(55, abs=10)
    assert min(yaws_deg) > -1
    assert np.median(yaws_deg[-50:]) == pytest.approx(55, abs=10)


def test_a_bad_parameter_from_a_file_is_one_line_in_its_own_name(tmp_path):
    (tmp_path / "a.yaml").write_text("ears: {ros__parameters: {channels: [2, 1], memory_s: -1}}")
    words = ["--ros-args", "-r", "__node:=ears", "--", "--ros-args", "--params-file"]
    environment = with_ros(os.environ, tmp_path)
    with Command("ros", *words, tmp_path / "a.yaml", environment=environment) as earpoint_node:
        assert earpoint_node.finish() == 1
    assert earpoint_node.err.all == ["earpoint: error: `memory_s` must be 0 or more; got -1\n"]


def test_without_ros_it_says_what_to_source(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "rclpy", None)
    assert main(["ros"]) == 1
    assert "source /opt/ros/" in capsys.readouterr().err
