"""The default method beside pyroomacoustics on one file, in process, on one core each."""

from collections.abc import Iterator
from runpy import run_path

import earpoint
from benchmarks.harness import Figure, best_times_s, scratch
from benchmarks.workloads import PEER, write_recording


def run(duration_s: float = 120) -> Iterator[Figure]:
    peer_locate = run_path(str(PEER))["locate"]
    with scratch() as folder:
        path = str(write_recording(folder / "talk.wav", duration_s, 16_000))
        ours_s, peer_s = best_times_s(
            lambda: earpoint.locate(path), lambda: list(peer_locate(path)), rounds=5
        )
    yield Figure(f"earpoint.locate, {duration_s:g} s at 16 kHz", duration_s / ours_s, "× real time")
    yield Figure("pyroomacoustics on the same file", duration_s / peer_s, "× real time")
    yield Figure("speed over pyroomacoustics", peer_s / ours_s, "×", at_least=2)
