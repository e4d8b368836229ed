"""The default method beside pyroomacoustics on one core each: in process, and as commands."""

from collections.abc import Iterator
from itertools import product
from runpy import run_path

import earpoint
from benchmarks.harness import Figure, best_times_s, scratch
from benchmarks.processes import beside_the_peer
from benchmarks.workloads import PEER, write_recording


def run() -> Iterator[Figure]:
    yield from _in_process(120)
    with scratch() as folder:
        for duration_s, rate_hz in product((60, 600), (16_000, 48_000)):
            path = write_recording(folder / "talk.wav", duration_s, rate_hz)
            yield from beside_the_peer(path, f"{duration_s} s at {rate_hz // 1000} kHz", 2)[1]


def _in_process(duration_s: float) -> Iterator[Figure]:
    peer_locate = run_path(str(PEER))["locate"]
    with scratch() as folder:
        path = str(write_recording(folder / "talk.wav", duration_s, 16_000))
        ours_s, peer_s = best_times_s(
            lambda: earpoint.locate(path), lambda: list(peer_locate(path)), rounds=5
        )
    yield Figure(f"earpoint.locate, {duration_s:g} s at 16 kHz", duration_s / ours_s, "× real time")
    yield Figure("pyroomacoustics on the same file", duration_s / peer_s, "× real time")
    yield Figure("speed over pyroomacoustics", peer_s / ours_s, "×", at_least=2)
