"""Live use in blocks of 10 ms: latency at each rate, share of a core, and memory over hours."""

import subprocess
import time
from collections.abc import Iterator

import numpy as np
import psutil
from threadpoolctl import threadpool_limits

import earpoint
from benchmarks.harness import DATA, Figure, best_times_s
from benchmarks.processes import EARPOINT
from benchmarks.workloads import LIVE_BLOCK_S, SPEECH, push_live_blocks, with_loudspeaker
from earpoint.audio.wiring.monitor import WiringMonitor
from earpoint.util.arrays import Floats

RATE_HZ = 48_000
BLOCK_SAMPLES = round(LIVE_BLOCK_S * RATE_HZ)
_LATENCY_RATES_HZ = (8000, 16_000, 44_100, 48_000, 96_000)
_START_UP_S = 3.0


def run(hours: float = 10.0, onsets: int = 60, paced_s: float = 20.0) -> Iterator[Figure]:
    for rate_hz in _LATENCY_RATES_HZ:
        latencies_ms = [1000 * _latency_s(*trial) for trial in _onsets(onsets, rate_hz)]
        name = f"onset in quiet to the first row within 10 degrees, {rate_hz / 1000:g} kHz"
        yield Figure(f"{name}: median", float(np.median(latencies_ms)), "ms", at_most=60)
        yield Figure("  worst", float(max(latencies_ms)), "ms", at_most=130)

    talk = np.concatenate([sound.audio for sound, _, _ in _onsets(onsets, RATE_HZ)])
    talk = talk[: len(talk) // BLOCK_SAMPLES * BLOCK_SAMPLES]
    talk_s = len(talk) / RATE_HZ
    sound = earpoint.Sound(talk, RATE_HZ)
    at_16_khz = sound.at_rate(16_000)
    stream_s, monitor_s = best_times_s(lambda: push_live_blocks(sound), lambda: _monitor(at_16_khz))
    yield Figure("a stream with 10 ms blocks", 100 * stream_s / talk_s, "% of a core", at_most=3)
    yield Figure("the wiring monitor, on a file", 100 * monitor_s / talk_s, "% of a core")
    share_pct = 100 * _listen_share(talk, paced_s)
    yield Figure("earpoint listen -, fed 10 ms at a time", share_pct, "% of a core", at_most=3)
    share_pct = 100 * _listen_share(
        with_loudspeaker(sound), paced_s, "--speech-only", "--playback=3"
    )
    yield Figure("  with --speech-only and --playback", share_pct, "% of a core", at_most=10)

    growth_mb = _memory_growth_mb(talk, hours)
    yield Figure(f"growth of resident memory over {hours:g} hours", growth_mb, "MB", at_most=5)


def _onsets(count: int, rate_hz: int) -> Iterator[tuple[earpoint.Sound, float, float]]:
    """Yield a second of speech after quiet, with its onset and its azimuth.

    The onsets fall anywhere within a hop. The head is a manikin that the model has never met.
    """
    rng = np.random.default_rng(0)
    head = earpoint.read_sofa(DATA / "test/rooms/surrey-anechoic.sofa")
    files = sorted(SPEECH.iterdir())
    for trial in range(count):
        voice = earpoint.read_mono(files[trial % len(files)]).at_rate(rate_hz)
        loud = np.flatnonzero(np.abs(voice[:-rate_hz]) > voice.std())
        start, quiet = rng.choice(loud), rng.integers(rate_hz // 2, rate_hz)
        dry = np.concatenate([np.zeros(quiet, np.float32), voice[start : start + rate_hz]])
        azimuth_deg = 5.0 * rng.integers(-12, 13)
        ears = earpoint.render(
            earpoint.Sound(dry, rate_hz), head, azimuth_deg, hiss_db=40, seed=trial
        )
        yield ears, quiet / rate_hz, azimuth_deg


def _latency_s(sound: earpoint.Sound, onset_s: float, azimuth_deg: float) -> float:
    """Count the wait for each block to fill, and the time to compute; not a sound card's buffer."""
    audio, rate_hz = sound.audio, sound.sample_rate_hz
    stream, samples = earpoint.load().stream(rate_hz), round(LIVE_BLOCK_S * rate_hz)
    for end in range(samples, len(audio), samples):
        start_s = time.process_time()
        found_deg = [row.azimuth_deg for row in stream.push(audio[end - samples : end])]
        waited_s = end / rate_hz - onset_s
        if waited_s > 0 and any(a is not None and abs(a - azimuth_deg) <= 10 for a in found_deg):
            return waited_s + time.process_time() - start_s
    return float("inf")


def _monitor(audio: Floats) -> None:
    framing = earpoint.load().method.framing
    monitor = WiringMonitor(framing.sample_rate_hz, framing.hop_samples)
    step = framing.hop_samples * framing.hops_per_call
    for start in range(0, len(audio) - step, step):
        monitor.faulty(audio[start : start + step])


def _listen_share(talk: Floats, paced_s: float, *options: str) -> float:
    """Return the command's CPU time for each second at a live pace, after its start-up."""
    settling_blocks = round(_START_UP_S / LIVE_BLOCK_S)
    count, channels = settling_blocks + round(paced_s / LIVE_BLOCK_S), talk.shape[1]
    blocks = np.resize(talk, (count, BLOCK_SAMPLES, channels))
    raw = ["--raw", str(RATE_HZ), "--raw-encoding", "f32le", "--raw-channels", str(channels)]
    command = [*EARPOINT, "listen", "-", *raw, *options]
    with psutil.Popen(command, 0, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as child:
        start_s = time.monotonic()
        for number, block in enumerate(blocks):
            if number == settling_blocks:
                before = child.cpu_times()
            time.sleep(max(start_s + number * LIVE_BLOCK_S - time.monotonic(), 0))
            child.stdin.write(block.tobytes())
        after = child.cpu_times()
    return (after.user + after.system - before.user - before.system) / paced_s


def _memory_growth_mb(talk: Floats, hours: float) -> float:
    """Push talkers who keep changing place, with a yaw; compare with the first round."""
    stream = earpoint.load().stream(RATE_HZ)
    resident_mb = []
    with threadpool_limits(1):
        for _ in range(max(2, round(3600 * hours * RATE_HZ / len(talk)))):
            for start in range(0, len(talk), RATE_HZ // 2):
                stream.push(talk[start : start + RATE_HZ // 2], head_yaw_deg=0.0)
            resident_mb.append(psutil.Process().memory_info().rss / 1e6)
    return max(resident_mb) - resident_mb[0]
