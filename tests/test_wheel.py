"""The package as users get it: built into a wheel, and installed away from the checkout."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from support.scenes import write_sound

import earpoint

CHECKOUT = Path(__file__).resolve().parents[1]


def test_the_installed_command_finds_speech_in_a_measured_room(data, tmp_path):
    site = tmp_path / "site"

    def run(*command):
        environment = os.environ | {"PYTHONPATH": str(site)}
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, CHECKOUT)
    (wheel,) = tmp_path.glob("*.whl")
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--target", site, wheel)
    origin = run(sys.executable, "-c", "import earpoint; print(earpoint.__file__)")
    assert Path(origin.strip()).is_relative_to(site)
    assert (site / "earpoint/py.typed").exists()

    rooms = data / "test/rooms"
    speech = earpoint.read_mono(min((data / "test/speech").iterdir()))
    truths_deg = {"surrey-a": 30, "surrey-c": -45}
    for room, truth_deg in truths_deg.items():
        scene = earpoint.render(speech, earpoint.read_sofa(rooms / f"{room}.sofa"), truth_deg)
        write_sound(tmp_path / f"{room}.wav", scene, "FLOAT")

    command = site / "bin/earpoint"
    run(command, "calibrate", rooms / "surrey-anechoic.sofa", "-o", "surrey.earpoint")
    for model in ([], ["--model", "surrey.earpoint"]):
        words = [*(f"{room}.wav" for room in truths_deg), "--summary", "--format", "jsonl"]
        rows = [json.loads(line) for line in run(command, "locate", *words, *model).splitlines()]
        strongest_deg = {Path(row["file"]).stem: row["azimuth_deg"] for row in reversed(rows)}
        assert strongest_deg == pytest.approx(truths_deg, abs=4)
