"""The commands that have no topic of their own, and their Python calls, small and large."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import soundfile

import earpoint
from benchmarks.harness import DATA, Figure, scratch
from benchmarks.processes import both_ways
from benchmarks.workloads import HEAD, ROOM, SPEECH, with_loudspeaker, write_recording
from earpoint.audio.files import open_audio
from earpoint.audio.wiring.inspection import inspect_wiring
from earpoint.papers import ben_reuven_singer, koshkina_bouse

_KEMAR = DATA / "train/heads/mit-kemar.sofa"
_LONGEST_REPRODUCTION_S = 180


def run(sizes_s: tuple[float, ...] = (5, 600), papers: bool = True) -> Iterator[Figure]:
    with scratch() as folder:
        model = folder / "head.earpoint"
        earpoint.calibrate(HEAD).save(model)
        yield from both_ways("info", ["info", model], lambda: earpoint.load(model).describe())
        for duration_s in sizes_s:
            yield from _on_audio(folder, duration_s)
        if papers:
            yield from _reproductions(folder)


def _on_audio(folder: Path, duration_s: float) -> Iterator[Figure]:
    size = f"{duration_s:g} s at 48 kHz"
    talk = write_recording(folder / "talk.wav", duration_s, 48_000)
    plot = folder / "talk.png"
    yield from both_ways(f"locate, {size}", ["locate", talk], lambda: earpoint.locate(talk))
    yield from both_ways(
        f"locate with a plot, {size}",
        ["locate", talk, "--plot", plot],
        lambda: earpoint.locate(talk).plot(plot),
    )
    yield from both_ways(f"check, {size}", ["check", talk], lambda: _check(talk))
    yield from both_ways(
        f"listen to a pipe, {size}", ["listen", "-"], lambda: _listen(talk), stdin=talk
    )
    yield from both_ways(
        f"locate speech only, {size}",
        ["locate", talk, "--speech-only"],
        lambda: earpoint.locate(talk, speech_only=True),
    )
    yield from both_ways(f"segments, {size}", ["segments", talk], lambda: earpoint.segments(talk))
    voices = folder / "voices"
    yield from both_ways(
        f"extract to files, {size}",
        ["extract", talk, "-o", voices],
        lambda: earpoint.extract_files(talk, voices),
        clear_up=lambda: shutil.rmtree(voices),
    )
    echoing = folder / "echoing.wav"
    soundfile.write(echoing, with_loudspeaker(earpoint.read_ears(talk)) / 2, 48_000)
    yield from both_ways(
        f"locate with playback, {size}",
        ["locate", echoing, "--playback", 3],
        lambda: earpoint.locate(echoing, playback=3),
    )


def _listen(path: Path) -> None:
    with path.open("rb") as pipe, earpoint.listen(pipe) as listener:
        list(listener)


def _check(path: Path) -> None:
    with open_audio(path) as audio:
        inspect_wiring(audio.blocks(), audio.sample_rate_hz)


def _reproductions(folder: Path) -> Iterator[Figure]:
    yield from both_ways(
        "reproduce ben-reuven-singer",
        ["reproduce", "ben-reuven-singer", "--responses", ROOM, "--speech", SPEECH, "-o", folder],
        lambda: ben_reuven_singer.reproduce(
            earpoint.read_sofa(ROOM), ben_reuven_singer.read_speakers(SPEECH)
        ),
        at_most_s=_LONGEST_REPRODUCTION_S,
    )
    yield from both_ways(
        "reproduce koshkina-bouse",
        ["reproduce", "koshkina-bouse", "--head", _KEMAR, "-o", folder],
        lambda: koshkina_bouse.reproduce(earpoint.read_sofa(_KEMAR)),
        at_most_s=_LONGEST_REPRODUCTION_S,
    )
