"""A private PulseAudio server whose null sink stands in for a pair of microphones."""

import os
import queue
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from pathlib import Path

from support.environment import require

RATE_HZ = 48_000
DEVICE = ("--device", "pulse", "--rate", str(RATE_HZ))
PATIENCE_S = 60


class Command:
    """A running `earpoint` process whose output is read line by line as it comes."""

    def __init__(
        self, *words, program=("-m", "earpoint"), environment=None, stdin=subprocess.DEVNULL
    ):
        self.process = subprocess.Popen(
            [sys.executable, *program, *map(str, words)],
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=environment,
        )
        self.out, self.err = Lines(self.process.stdout), Lines(self.process.stderr)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.kill()
        self.finish()

    def finish(self):
        """Wait for the end, and return the exit status."""
        status = self.process.wait(PATIENCE_S)
        self.out.join()
        self.err.join()
        return status


class Lines(threading.Thread):
    """Collects a pipe's lines in `all`, and in `times_s` the `time.time()` at which each came."""

    def __init__(self, pipe):
        super().__init__(daemon=True)
        self.all, self.times_s = [], []
        self._pipe, self._unseen = pipe, queue.SimpleQueue()
        self.start()

    def run(self):
        with self._pipe:
            for line in self._pipe:
                self.times_s.append(time.time())
                self.all.append(line.decode())
                self._unseen.put(self.all[-1])
        self._unseen.put(None)

    @property
    def text(self):
        return "".join(self.all)

    def wait_for(self, wanted):
        """Return the next line that holds this text, or for which this function is true."""
        deadline_s = time.monotonic() + PATIENCE_S
        while (line := self._unseen.get(timeout=max(deadline_s - time.monotonic(), 0))) is not None:
            if wanted(line) if callable(wanted) else wanted in line:
                return line
            assert time.monotonic() < deadline_s, f"no {wanted!r} in:\n{self.text[-2000:]}"
        raise AssertionError(f"ended without {wanted!r}:\n{self.text[-2000:]}")


class SoundServer:
    """What is played into it comes out of the device "pulse" of the commands that it runs."""

    def __init__(self, folder):
        self._socket = folder / "socket"
        self.environment = {
            **os.environ,
            "HOME": str(folder),
            "XDG_RUNTIME_DIR": str(folder),
            "XDG_CONFIG_HOME": str(folder),
            "PULSE_SERVER": f"unix:{self._socket}",
            "PULSE_SOURCE": "ears.monitor",
        }
        sink = f"sink_name=ears rate={RATE_HZ} channels=2 format=float32le norewinds=1"
        self.process = subprocess.Popen(
            [
                *("pulseaudio", "-n", "--daemonize=no", "--exit-idle-time=-1"),
                *("-L", f"module-native-protocol-unix socket={self._socket}"),
                *("-L", f"module-null-sink {sink}"),
            ],
            env=self.environment,
            stderr=subprocess.DEVNULL,
        )

    def wait_until_ready(self):
        deadline_s = time.monotonic() + PATIENCE_S
        while not self._socket.exists():
            assert self.process.poll() is None, "PulseAudio did not start"
            assert time.monotonic() < deadline_s, "PulseAudio did not open its socket"
            time.sleep(0.01)

    def run(self, *words):
        return Command(*words, *DEVICE, environment=self.environment)

    def control(self, *words):
        subprocess.run(["pactl", *words], env=self.environment, check=True, timeout=PATIENCE_S)

    @contextmanager
    def playing(self, audio):
        """Play (samples, 2) at `RATE_HZ` until it ends or the block is left; give the player."""
        layout = ["--format=float32le", f"--rate={RATE_HZ}", "--channels=2"]
        with tempfile.TemporaryFile() as samples:
            samples.write(audio.astype("<f4").tobytes())
            samples.seek(0)
            with subprocess.Popen(
                ["pacat", "-d", "ears", *layout], stdin=samples, env=self.environment
            ) as player:
                try:
                    yield player
                finally:
                    player.kill()


@contextmanager
def sound_server():
    require(shutil.which("pulseaudio") and shutil.which("pacat"), "PulseAudio is not installed")
    # Not under pytest's tmp_path, which can be too long for the name of a socket.
    with tempfile.TemporaryDirectory() as folder:
        server = SoundServer(Path(folder))
        try:
            server.wait_until_ready()
            yield server
        finally:
            server.process.kill()
            server.process.wait()
