"""Windows' ways and read-only installs, imitated as far as another system can."""

import errno
import io
import os
import shutil
import subprocess
import sys
from concurrent.futures import process
from pathlib import Path

import pytest
from support.scenes import scene, write_sound

import earpoint
from earpoint.cli import batch
from earpoint.cli.main import main


@pytest.fixture(autouse=True)
def _beside_a_recording(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_sound(Path("左 café.wav"), scene(40, 0.5))
    assert main(["locate", "左 café.wav", "--summary"]) == 0  # Imports must see the real platform.


def test_redirected_rows_are_utf_8_whatever_the_code_page(monkeypatch):
    with Path("rows.csv").open("w", encoding="cp1252") as rows:
        monkeypatch.setattr(sys, "stdout", rows)
        assert main(["locate", "左 café.wav", "--summary"]) == 0
    assert "左 café.wav,1," in Path("rows.csv").read_text("utf-8")


@pytest.mark.parametrize(("platform", "status"), [("win32", 0), ("linux", 1)])
def test_einval_is_a_closed_reader_on_windows_only(platform, status, monkeypatch, capsys):
    class ClosedPipe(io.TextIOWrapper):
        def write(self, _):
            raise OSError(errno.EINVAL, "Invalid argument")

    with ClosedPipe(Path("rows.csv").open("wb")) as pipe, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", pipe)
        patch.setattr(sys, "platform", platform)
        assert main(["locate", "左 café.wav", "左 café.wav"]) == status
    assert len(capsys.readouterr().err.splitlines()) == status


def test_windows_gets_no_more_workers_than_it_can_wait_for(monkeypatch):
    def start_pool(workers, **_):
        raise SystemExit(workers)

    monkeypatch.setattr(process, "ProcessPoolExecutor", start_pool)
    monkeypatch.setattr(batch, "_WORTH_WORKERS_S", 0)
    monkeypatch.setattr(batch, "sys", type("Windows", (), {"platform": "win32"}))
    assert main(["locate", *["左 café.wav"] * 200, "--jobs", "128"]) == 61


def test_kernels_compile_where_nothing_can_be_cached():
    package = Path("site/earpoint").resolve()
    unwanted = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(earpoint.__file__).parent, package, ignore=unwanted)
    for folder in list(package.glob("**/")):
        (folder / "__pycache__").touch()  # Modes do not stop root, but a file in the way does.
    homeless = {"HOME": os.devnull, "PYTHONPATH": str(package.parent)}
    program = """
import numpy as np
import earpoint.auditory.kernels
from earpoint.methods.supervised.segment_kernels import fill_segments
padded = np.zeros((2, 1, 4))
fill_segments(np.arange(8.0), np.ones(4), 4, padded)
print(earpoint.__file__, *padded[0, 0])
"""
    done = subprocess.run([sys.executable, "-c", program], env=homeless, capture_output=True)
    assert done.stdout.decode() == f"{package / '__init__.py'} -3.0 -1.0 1.0 3.0\n", done.stderr
