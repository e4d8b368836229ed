"""Unknown microphones and awkward recordings: is an answer that sounds sure also right?"""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import soundfile
from scipy.signal import chirp

from benchmarks.scorecard.answers import (
    SURE,
    WRONG_DEG,
    Rows,
    Scores,
    arc_deg,
    column,
    errors_deg,
    firsts,
    fold_deg,
    folded_deg,
    percent,
    truths_deg,
)
from benchmarks.scorecard.bench import Bench
from benchmarks.scorecard.stage import (
    RATE_HZ,
    Array,
    Clip,
    Responses,
    Stage,
    at_unit_level,
    read_responses,
    times_s,
)

_DIRECTIONAL = ("ortf", "xy", "mid-side")
_WALKS_AND_TURNS_DEG_S = (
    *((20, 10), (-20, -10), (25, 20), (-12, -4), (15, -8)),
    *((0, 10), (0, -15), (0, 20)),
)


def _misses_deg(rows: Rows, truth_deg: float) -> Array:
    return arc_deg(folded_deg(rows), fold_deg(truth_deg))


def _sure_and_wrong(rows: Rows, truth_deg: float) -> Array:
    return (column(rows, "confidence") >= SURE) & (_misses_deg(rows, truth_deg) > WRONG_DEG)


def _wrong_side(rows: Rows, truth_deg: float | Array) -> Array:
    """Flag each answer that has no mirror, and is nearer to the truth's twin."""
    found_deg = column(rows, "azimuth_deg")
    mirrored = arc_deg(found_deg, 180 - truth_deg) < arc_deg(found_deg, truth_deg)
    return mirrored & np.isnan(column(rows, "mirror_deg"))


def _undecided(rows: Rows, index: int) -> bool:
    return not rows or bool(rows[index]["mirror_deg"])


def unknown(bench: Bench) -> Scores:
    for name, device in _devices(bench):
        stage = Stage(bench.data, device, f"{name} unknown")
        wanted = (abs(stage.azimuths_deg) <= 75) & (stage.azimuths_deg % 15 == 0)
        clips = [stage.talker_clip(each, 6, 20) for each in np.tile(np.flatnonzero(wanted), 2)]
        paths = bench.save(clips)
        over_time = list(zip(bench.locate_files(paths), truths_deg(clips), strict=True))
        wrong = [_sure_and_wrong(rows, truth_deg) for rows, truth_deg in over_time]
        yield "sure_wrong_pct", percent(np.concatenate(wrong))
        if name in _DIRECTIONAL:
            continue
        answers = bench.locate_files(paths, "--summary")
        yield "mae_deg", errors_deg(answers, clips).mean()
        yield "unheard_pct", percent([not rows for rows in answers])
        inside = [_misses_deg(rows, at) <= column(rows, "margin_deg") for rows, at in over_time]
        yield "outside_margin_pct", 100 - percent(np.concatenate(inside))
        yield "margin_deg", firsts(answers, "margin_deg", unanswered=90).mean()


def _devices(bench: Bench) -> Iterator[tuple[str, Responses]]:
    for room in bench.manikin_rooms:
        for up, down in ((2, 5), (2, 3)):
            yield f"{room.stem} {up}/{down}", read_responses(room).scaled(up, down)
    for pair in bench.sofa_files("pairs"):
        yield pair.stem, read_responses(pair)
    xy = read_responses(bench.data / "pairs/xy.sofa")
    yield "mid-side", Responses(xy.azimuths_deg, xy.taps @ [[0.5, 0.5], [0.5, -0.5]])


def mics(bench: Bench) -> Scores:
    for pair in bench.sofa_files("pairs"):
        clips = bench.stage(pair, "mics").one_talker(0.5, 10, 156)
        clips = [clip for clip in clips if abs(clip.azimuths_deg[0]) <= 75]
        figure = "xy_mae_deg" if pair.stem == "xy" else "spaced_mae_deg"
        yield figure, bench.forced_errors_deg(clips, "--mics", pair.stem).mean()


def sides(bench: Bench) -> Scores:
    for path in bench.heads:
        level = read_responses(path, frontal=False)
        yield "level_undecided_pct", _sides_pct(bench, path, level, path.stem)[1]
        yield "gain_wrong_pct", _sides_pct(bench, path, level, path.stem, imbalance_db=5)[0]
        raised = read_responses(path, frontal=False, elevation_deg=30)
        if len(raised.taps):
            yield "raised_wrong_pct", _sides_pct(bench, path, raised, path.stem)[0]
    for path in bench.sofa_files("all-round"):
        head, room = bench.data / "heads" / path.name, read_responses(path, frontal=False)
        wrong_pct, undecided_pct = _sides_pct(bench, head, room, "room")
        yield "room_wrong_pct", wrong_pct
        yield "room_undecided_pct", undecided_pct
    for path in bench.manikin_rooms:
        yield from _turning_head(bench, bench.stage(path, "followed"))


def _sides_pct(
    bench: Bench, calibration: Path, heard: Responses, name: str, imbalance_db: float = 0
) -> tuple[float, float]:
    """Return the shares of clips that are put on the wrong side, and left without a side."""
    stage = Stage(bench.data, heard, f"{name} sides")
    directions = stage.rng.choice(np.flatnonzero(abs(fold_deg(stage.azimuths_deg)) <= 65), 60)
    gains = 10 ** (imbalance_db * stage.rng.choice([-1, 1], (60, 1)) * [0.5, -0.5] / 20)
    clips = [stage.talker_clip(direction, 2, 20) for direction in directions]
    clips = [Clip(audio * gain, at) for (audio, at), gain in zip(clips, gains, strict=True)]
    answers = bench.locate(clips, "--summary", *bench.calibrate(calibration))
    wrong = [
        _wrong_side(rows[:1], truth_deg).any()
        for rows, truth_deg in zip(answers, truths_deg(clips), strict=True)
    ]
    return percent(wrong), percent([_undecided(rows, 0) for rows in answers])


def _turning_head(bench: Bench, stage: Stage) -> Scores:
    """The head turns for 5 s, and the talker in front of it walks or stands."""
    clock_s = times_s(5)
    for walk_deg_s, turn_deg_s in _WALKS_AND_TURNS_DEG_S:
        path_deg = (walk_deg_s - turn_deg_s) * (clock_s - 2.5)
        wet = stage.move(stage.talking(len(clock_s)), path_deg)
        (file,) = bench.save([Clip(stage.mix(wet, 20))])
        yaw = file.with_suffix(".csv")
        yaw.write_text(f"time_s,yaw_deg\n0,0\n5,{5 * turn_deg_s}\n", encoding="utf-8")
        (rows,) = bench.locate_files([file], "--yaw", yaw)
        if walk_deg_s:
            true_deg = np.interp(column(rows, "time_s"), clock_s, path_deg)
            yield "walker_wrong_pct", percent(_wrong_side(rows, true_deg))
        else:
            yield "turn_undecided_pct", percent(_undecided(rows, -1))


def traps(bench: Bench) -> Scores:
    for room in bench.manikin_rooms:
        stage = bench.stage(room, "traps")
        for name, make in _TRAPS.items():
            seats = [seat for seat in stage.seats(24, 0) if abs(stage.azimuths_deg[seat]) >= 20]
            clips = [Clip(make(stage, seat), [stage.azimuths_deg[seat]]) for seat in seats]
            paths = bench.save(clips)
            if name == "codec":
                paths = [_encode(path, opus=n % 2 == 1) for n, path in enumerate(paths)]
            summaries = bench.locate_files(paths, "--summary")
            answers = list(zip(summaries, truths_deg(clips), strict=True))
            wrong = [_sure_and_wrong(rows, at).any() for rows, at in answers]
            yield f"{name}_sure_wrong_pct", percent(wrong)
            if name in _MUST_BE_PLACED:
                placed = [(_misses_deg(rows[:1], at) <= WRONG_DEG).any() for rows, at in answers]
                yield f"{name}_missed_pct", 100 - percent(placed)


def _encode(path: Path, *, opus: bool) -> Path:
    """Encode near the lowest bit rates, as a voice message is."""
    codec, level = ("OPUS", 0.97) if opus else ("VORBIS", 0.9)
    soundfile.write(path.with_suffix(".ogg"), *soundfile.read(path), codec, compression_level=level)
    return path.with_suffix(".ogg")


def _speech(stage: Stage, direction: int) -> Array:
    return stage.talker_clip(direction, 3, 25).audio


def _echo(stage: Stage, direction: int) -> Array:
    """One hard wall on the other side."""
    dry, delay = stage.talking(3 * RATE_HZ), stage.rng.integers(RATE_HZ // 200, RATE_HZ // 28)
    echo = stage.place(np.pad(dry, (int(delay), 0))[: len(dry)], len(stage.taps) - 1 - direction)
    return stage.mix(stage.place(dry, direction) + stage.rng.uniform(0.5, 0.7) * echo, 25)


def _hum(stage: Stage, direction: int) -> Array:
    """Electrical buzz or hiss, the same in both channels and 20 dB down, and 3 s of talk in 9."""
    clock_s = times_s(9)
    buzz = np.zeros_like(clock_s)
    for harmonic in range(1, 120):
        buzz += np.sin(2 * np.pi * (50 * harmonic * clock_s + stage.rng.random())) / harmonic**0.5
    common = buzz if stage.rng.random() < 0.5 else stage.rng.standard_normal(len(clock_s))
    wet = np.pad(stage.talker(direction, 3), ((4 * RATE_HZ, 2 * RATE_HZ), (0, 0)))
    return stage.mix(wet + 0.1 * at_unit_level(common)[:, None], 25)


def _sweep(stage: Stage, direction: int) -> Array:
    clock_s = times_s(stage.rng.uniform(3, 6))
    sweep = chirp(clock_s, 30, clock_s[-1], 7900, "logarithmic", phi=-90)
    return stage.mix(stage.place(np.pad(sweep, RATE_HZ // 2), direction), 35)


def _beeps(stage: Stage, direction: int) -> Array:
    """An alarm: three beeps of half a second."""
    clock_s = times_s(3)
    beeps = np.sin(2 * np.pi * stage.rng.uniform(500, 4000) * clock_s) * (clock_s % 1 >= 0.5)
    return stage.mix(stage.place(beeps, direction), 35)


def _unsynced(stage: Stage, direction: int) -> Array:
    """Channels that are 4 to 25 ms out of step."""
    audio = _speech(stage, direction)
    shift = stage.rng.choice([-1, 1]) * stage.rng.integers(RATE_HZ // 250, RATE_HZ // 40)
    audio[:, 0] = np.roll(audio[:, 0], shift)
    return audio


_TRAPS: dict[str, Callable[[Stage, int], Array]] = {
    "codec": _speech,
    "echo": _echo,
    "hum": _hum,
    "sweep": _sweep,
    "beeps": _beeps,
    "unsynced": _unsynced,
}
_MUST_BE_PLACED = ("echo", "hum", "beeps")

SUITES = (unknown, mics, sides, traps)
