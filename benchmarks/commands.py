"""The commands besides calibrate and locate, through the command line and Python."""

from collections.abc import Iterator
from pathlib import Path

import soundfile

import earpoint
from benchmarks.harness import SHARED, Figure
from benchmarks.processes import both_ways
from benchmarks.workloads import HEAD, ROOM, SPEECH, scratch, speech, write_recording, write_takes
from earpoint.audio.files import open_audio
from earpoint.audio.wiring.inspection import inspect_wiring
from earpoint.heads.demo import demo_scene
from earpoint.papers import ben_reuven_singer, koshkina_bouse

_KEMAR = SHARED / "data/train/heads/mit-kemar.sofa"
_LONGEST_REPRODUCTION_S = 180
_LIVE_BLOCK_S = 0.01


def run(sizes_s: tuple[float, ...] = (5, 600), papers: bool = True) -> Iterator[Figure]:
    with scratch() as folder:
        plot, model = folder / "demo.png", folder / "head.earpoint"
        yield from both_ways(
            "demo", ["demo", "--plot", plot], lambda: earpoint.locate(demo_scene(seed=0)).plot(plot)
        )
        earpoint.calibrate(HEAD).save(model)
        yield from both_ways("info", ["info", model], lambda: earpoint.load(model).describe())
        for duration_s in sizes_s:
            yield from _on_audio(folder, duration_s)
        if papers:
            yield from _reproductions(folder)


def _on_audio(folder: Path, duration_s: float) -> Iterator[Figure]:
    size = f"{duration_s:g} s at 48 kHz"
    talk = write_recording(folder / "talk.wav", duration_s, 48_000)
    plot, dry, wet = folder / "talk.png", folder / "dry.wav", folder / "wet.wav"
    yield from both_ways(
        f"locate with a plot, {size}",
        ["locate", talk, "--plot", plot],
        lambda: earpoint.locate(talk).plot(plot),
    )
    yield from both_ways(f"check, {size}", ["check", talk], lambda: _check(talk))
    sound = earpoint.read_ears(talk)
    yield from both_ways(
        f"listen to stdin, or push 10 ms blocks, {size}",
        ["listen", "-"],
        lambda: _push_blocks(sound),
        stdin=talk,
    )
    soundfile.write(dry, speech(duration_s, 48_000).audio, 48_000)
    yield from both_ways(
        f"render a moving source in a noisy room, {size}",
        [
            "render",
            dry,
            "--head",
            HEAD,
            "--azimuth",
            "-60:60",
            "--t60",
            0.5,
            "--snr",
            10,
            "-o",
            wet,
        ],
        lambda: earpoint.render_file(
            dry, wet, earpoint.read_sofa(HEAD), (-60, 60), t60_s=0.5, snr_db=10
        ),
    )
    takes_s = max(duration_s, 20)
    takes = write_takes(folder / f"takes-{takes_s:g}", takes_s)
    yield from both_ways(
        f"evaluate, {takes_s:g} s of takes", ["evaluate", takes], lambda: earpoint.evaluate(takes)
    )


def _check(path: Path) -> None:
    with open_audio(path) as audio:
        inspect_wiring(audio.blocks(), audio.sample_rate_hz)


def _push_blocks(sound: earpoint.Sound) -> None:
    stream = earpoint.load().stream(sound.sample_rate_hz)
    step = round(_LIVE_BLOCK_S * sound.sample_rate_hz)
    for start in range(0, len(sound.audio), step):
        stream.push(sound.audio[start : start + step])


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
