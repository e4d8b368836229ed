"""How close the angles are, on a head that is calibrated or of human size."""

from collections.abc import Iterator

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.signal import fftconvolve, lfilter

from benchmarks.scorecard.answers import (
    Scores,
    arc_deg,
    column,
    count_tracks,
    errors_deg,
    firsts,
    fold_deg,
    folded_deg,
    percent,
    truths_deg,
)
from benchmarks.scorecard.bench import FORCED, Bench
from benchmarks.scorecard.stage import (
    RATE_HZ,
    Array,
    Clip,
    Stage,
    at_unit_level,
    read_responses,
    read_sounds,
    times_s,
)

_NEAR_DEG = 10
_TURN_STARTS_S = (2, 5, 8)
_FAN_DIRECTION = -7


def _calibrated_stages(bench: Bench, name: str) -> Iterator[tuple[Stage, tuple[str, object]]]:
    """Yield each room with the manikin's anechoic model, which has never met a room."""
    for room in bench.manikin_rooms:
        yield bench.stage(room, name), bench.calibrate(bench.anechoic)


def quiet(bench: Bench) -> Scores:
    for stage, model in _calibrated_stages(bench, "quiet"):
        misses_deg = bench.forced_errors_deg(stage.one_talker(0.25, 30), *model)
        yield "rmse_deg", np.sqrt(np.mean(misses_deg**2))


def noisy(bench: Bench) -> Scores:
    for stage, model in _calibrated_stages(bench, "noisy"):
        yield "mae_deg", bench.forced_errors_deg(stage.one_talker(0.5, 0), *model).mean()


def builtin(bench: Bench) -> Scores:
    for room in bench.rooms:
        for name, duration_s, snr_db in (("quiet", 0.25, 30), ("noisy", 0.5, 0)):
            clips = bench.stage(room, name).one_talker(duration_s, snr_db)
            yield f"{name}_mae_deg", bench.forced_errors_deg(clips).mean()
    for head in bench.heads:
        clips = bench.stage(head, "head").one_talker(0.5, 10, 111)
        yield "heads_mae_deg", bench.forced_errors_deg(clips).mean()


def circle(bench: Bench) -> Scores:
    for path in bench.heads:
        head = read_responses(path, frontal=False)
        clips = bench.stage(path, "circle", head).one_talker(0.5, 10, 144)
        model = bench.calibrate_every_15_degrees(head, path.stem)
        found_deg = firsts(bench.locate(clips, "--summary", *FORCED, *model), "azimuth_deg")
        true_deg = truths_deg(clips)
        mirrored = arc_deg(found_deg, 180 - true_deg) < arc_deg(found_deg, true_deg)
        yield "front_back_pct", percent(mirrored[abs(fold_deg(true_deg)) <= 75])
        yield "lateral_mae_deg", arc_deg(fold_deg(found_deg), fold_deg(true_deg)).mean()


def robot(bench: Bench) -> Scores:
    model = bench.calibrate_every_15_degrees(read_responses(bench.anechoic).scaled(1, 2), "robot")
    for room in bench.manikin_rooms:
        stage = bench.stage(room, "robot", read_responses(room).scaled(1, 2))
        yield "mae_deg", bench.forced_errors_deg(stage.one_talker(0.5, 10, 185), *model).mean()


def recorded(bench: Bench) -> Scores:
    stage = bench.stage(bench.manikin_rooms[0], "calibration")
    takes = [stage.talker_clip(direction, 5, 25) for direction in range(0, len(stage.taps), 3)]
    paths = bench.save(takes)
    lines = [f"{path.name},{at:g}\n" for path, at in zip(paths, truths_deg(takes), strict=True)]
    labels = paths[0].with_name("labels.csv")
    labels.write_text("file,azimuth_deg\n" + "".join(lines), encoding="utf-8")
    clips = bench.stage(bench.manikin_rooms[1], "recorded").one_talker(0.5, 10, 185)
    yield "mae_deg", bench.forced_errors_deg(clips, *bench.calibrate(labels)).mean()


def honest(bench: Bench) -> Scores:
    for stage, model in _calibrated_stages(bench, "honest"):
        answers = bench.locate(stage.nobody(0.5, 100), "--summary", *model)
        yield "false_alarm_pct", percent([bool(rows) for rows in answers])
        answers = bench.locate(stage.one_talker(0.5, 5, 111), "--summary", *model)
        yield "unheard_pct", percent([not rows for rows in answers])
        clips = [clip for snr_db in (-5, 0, 10) for clip in stage.one_talker(0.5, snr_db, 148)]
        answers = bench.locate(clips, "--summary", *FORCED, *model)
        right, stated = errors_deg(answers, clips) <= _NEAR_DEG, firsts(answers, "confidence")
        fifths = np.minimum((stated * 5).astype(int), 4)
        gaps = abs(np.bincount(fifths, stated - right))
        yield "confidence_gap_pct", 100 * gaps.sum() / len(clips)
        yield "brier_ratio", np.mean((stated - right) ** 2) / max(right.var(), 0.01)


def talkers(bench: Bench) -> Scores:
    for stage, model in _calibrated_stages(bench, "talkers"):
        clips = [_several_talkers(stage, 1 + number % 3) for number in range(120)]
        hits = found_and_true = 0
        for rows, clip in zip(bench.locate(clips, "--summary", *model), clips, strict=True):
            near = arc_deg(folded_deg(rows)[:, None], clip.azimuths_deg) <= _NEAR_DEG
            hits += near[linear_sum_assignment(near, maximize=True)].sum()
            found_and_true += len(rows) + len(clip.azimuths_deg)
        yield "f1_shortfall_pct", 100 - 200 * hits / found_and_true


def _several_talkers(stage: Stage, count: int) -> Clip:
    """Equally loud talkers, at least 20 degrees apart, for 2 s at 20 dB."""
    while True:
        directions = np.sort(stage.rng.choice(len(stage.taps), count, replace=False))
        if np.all(np.diff(stage.azimuths_deg[directions]) >= 20):
            wet = np.sum([stage.talker(direction, 2) for direction in directions], axis=0)
            return Clip(stage.mix(wet, 20), list(stage.azimuths_deg[directions]))


def moving(bench: Bench) -> Scores:
    for stage, model in _calibrated_stages(bench, "moving"):
        walks = [_walk(stage) for _ in range(8)]
        answers = bench.locate([clip for clip, _, _ in walks], *FORCED, *model)
        for rows, (_, moments_s, true_deg) in zip(answers, walks, strict=True):
            track = (column(rows, "time_s"), folded_deg(rows)) if rows else ([0.0], [0.0])
            yield "mae_deg", arc_deg(np.interp(moments_s, *track), true_deg).mean()


def _walk(stage: Stage) -> tuple[Clip, Array, Array]:
    """A sweep of +-70 degrees in 8 s at 10 dB, with the time and azimuth of each 20 ms of talk."""
    clock_s = times_s(8)
    path_deg = 70 * np.sin(2 * np.pi * (clock_s / 8 + stage.rng.random()))
    dry = stage.talking(len(clock_s))
    talking = fftconvolve(dry**2, np.full(RATE_HZ // 10, 10 / RATE_HZ), "same") > 0.25
    moments = np.flatnonzero(talking)[:: RATE_HZ // 50]
    return Clip(stage.mix(stage.move(dry, path_deg), 10)), clock_s[moments], path_deg[moments]


def everyday(bench: Bench) -> Scores:
    for stage, model in _calibrated_stages(bench, "everyday"):
        animals = _events(stage, read_sounds(bench.data / "animals"))
        yield "animals_mae_deg", bench.forced_errors_deg(animals, *model).mean()

        decays = [np.exp(-np.arange(800) / samples) for samples in (30, 60, 120)]
        claps = _events(stage, [stage.rng.standard_normal(800) * decay for decay in decays])
        yield "claps_mae_deg", errors_deg(bench.locate(claps, "--summary", *model), claps).mean()

        hiss = stage.diffuse([stage.rng.standard_normal(60 * RATE_HZ)])[: 10 * RATE_HZ]
        clips = _speech_over(stage, at_unit_level(hiss))
        yield "hiss_mae_deg", bench.forced_errors_deg(clips, *model).mean()

        (recording,) = bench.save([Clip(stage.level(_fan(stage, 10)))])
        with_fan = recording.with_name("fan.earpoint")
        bench.run("calibrate", bench.anechoic, "--ego-noise", recording, "-o", with_fan)
        clips = _speech_over(stage, _fan(stage, 10))
        yield "fan_mae_deg", bench.forced_errors_deg(clips, "--model", with_fan).mean()
        clips = [Clip(stage.level(_fan(stage, 2))) for _ in range(20)]
        answers = bench.locate(clips, "--summary", "--model", with_fan)
        yield "fan_reported_pct", percent([bool(rows) for rows in answers])


def _events(stage: Stage, sounds: list[Array]) -> list[Clip]:
    """The loudest half second of a sound, after half a second of background, at 10 dB."""
    clips = []
    for direction in stage.each_direction(111):
        sound = np.pad(stage.pick(sounds), RATE_HZ // 4)
        dry = sound[abs(sound).argmax() - RATE_HZ // 4 :][: RATE_HZ // 2]
        wet = stage.place(np.pad(dry, (RATE_HZ // 2, 0)), direction)
        clips.append(Clip(stage.mix(wet, 10), [stage.azimuths_deg[direction]]))
    return clips


def _speech_over(stage: Stage, noise: Array) -> list[Clip]:
    clips = []
    for number, direction in enumerate(stage.each_direction(111)):
        wet = stage.talker(direction, 0.5) + noise[number * 1000 :][: RATE_HZ // 2]
        clips.append(Clip(stage.level(wet), [stage.azimuths_deg[direction]]))
    return clips


def _fan(stage: Stage, duration_s: float) -> Array:
    """Rush and hum from one fixed place beside the head, at unit level."""
    clock_s = times_s(duration_s)
    hum = sum(np.sin(2 * np.pi * (137 * n * clock_s + stage.rng.random())) / n for n in range(1, 9))
    rush = lfilter([0.5], [1, -0.8], stage.rng.standard_normal(len(clock_s)))
    return stage.place(hum + rush, _FAN_DIRECTION)


def conversation(bench: Bench) -> Scores:
    for stage, model in _calibrated_stages(bench, "conversation"):
        clips = [_three_turns(stage) for _ in range(12)]
        for rows, clip in zip(bench.locate(clips, *model), clips, strict=True):
            at_s = column(rows, "time_s")
            near = arc_deg(folded_deg(rows), np.array(clip.azimuths_deg)[:, None]) <= _NEAR_DEG
            prompt = abs(at_s - np.array(_TURN_STARTS_S)[:, None] - 0.25) <= 0.25
            yield "late_turns_pct", percent(~(near & prompt).any(axis=1))
            yield "stray_rows_pct", percent(~near.any(axis=0) | (at_s < 1.7))
            yield "extra_tracks", max(count_tracks(rows) - len(_TURN_STARTS_S), 0)
        two_minutes = bench.locate(stage.nobody(10, 12), *model)
        yield "phantoms_per_min", sum(map(count_tracks, two_minutes)) / 2


def _three_turns(stage: Stage) -> Clip:
    """Two seconds of background, then two people take turns of 2.5 s, at 10 dB."""
    while True:
        seats = stage.rng.choice(len(stage.taps), 2)[[0, 1, 0]]
        if np.ptp(stage.azimuths_deg[seats]) >= 30:
            break
    wet = np.zeros((11 * RATE_HZ, 2))
    for start_s, seat in zip(_TURN_STARTS_S, seats, strict=True):
        turn = np.concatenate([stage.talking(RATE_HZ // 2) for _ in range(5)])
        start = start_s * RATE_HZ
        wet += stage.place(np.pad(turn, (start, len(wet) - start - len(turn))), seat)
    return Clip(stage.mix(wet, 10), list(stage.azimuths_deg[seats]))


SUITES = (
    *(quiet, noisy, builtin, circle, robot, recorded),
    *(honest, talkers, moving, everyday, conversation),
)
