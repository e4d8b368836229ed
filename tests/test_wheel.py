"""The package as users get it: built into a wheel, and installed away from the checkout."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from support.scenes import scene, write_sofa, write_sound

CHECKOUT = Path(__file__).resolve().parents[1]


def test_the_installed_command_finds_speech_in_a_room(tmp_path):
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

    truths_deg = {"left": 30, "right": -45}
    for seed, (name, truth_deg) in enumerate(truths_deg.items()):
        heard = scene(truth_deg, 3, t60_s=0.3, snr_db=25, seed=seed)
        write_sound(tmp_path / f"{name}.wav", heard, "FLOAT")

    command = site / "bin/earpoint"
    assert "true,woman" in run(command, "demo")  # The voice detector's weights are in the wheel.
    run(command, "calibrate", write_sofa(tmp_path / "sphere.sofa"), "-o", "sphere.earpoint")
    for model in ([], ["--model", "sphere.earpoint"]):
        words = [*(f"{name}.wav" for name in truths_deg), "--summary", "--format", "jsonl"]
        rows = [json.loads(line) for line in run(command, "locate", *words, *model).splitlines()]
        strongest_deg = {Path(row["file"]).stem: row["azimuth_deg"] for row in reversed(rows)}
        assert strongest_deg == pytest.approx(truths_deg, abs=4)
