"""People among other sounds: which source is a voice, who spoke when, and what each one said."""

from collections import defaultdict

import numpy as np
import soundfile
from scipy.linalg import solve_toeplitz
from scipy.ndimage import binary_closing, binary_dilation
from scipy.optimize import linear_sum_assignment
from scipy.signal import correlate

from benchmarks.scorecard.answers import Scores, arc_deg, folded_deg, percent
from benchmarks.scorecard.bench import Bench
from benchmarks.scorecard.stage import RATE_HZ, Array, Clip, Stage, gain, read_sounds, rms

_FRAME_RATE_HZ = 100
_COLLAR_FRAMES = 25
_MEETING_S = 120
_MIXTURES = {"two": (2, 20), "three": (3, 20), "noise": (1, 0)}
"""The number of talkers, and their level over the background in dB."""


def voices(bench: Bench) -> Scores:
    sounds = read_sounds(bench.data / "sounds")
    kinds = [(True, True), (True, False), (False, True)] * 30
    for room in bench.manikin_rooms:
        stage = bench.stage(room, "voices")
        clips = [_talker_or_sound(stage, sounds, *kind) for kind in kinds]
        answers = bench.locate(clips, "--summary", "--speech-only")
        for rows, clip, (has_talker, has_sound) in zip(answers, clips, kinds, strict=True):
            near = (arc_deg(folded_deg(rows)[:, None], clip.azimuths_deg) <= 15).any(axis=1)
            if has_talker:
                yield "talker_missed_pct", percent(not near.any())
            if has_sound:
                yield "sound_taken_for_talker_pct", percent(not near.all())


def _talker_or_sound(stage: Stage, sounds: list[Array], has_talker: bool, has_sound: bool) -> Clip:
    seat, other_seat = stage.seats(2, 30)
    voice, sound = stage.talker(seat, 4), stage.place(_repeated(stage, sounds, 4), other_seat)
    wet = voice * has_talker + sound * has_sound * gain(stage.rng.uniform(-5, 5))
    return Clip(stage.mix(wet, 20), [stage.azimuths_deg[seat]] if has_talker else [])


def _repeated(stage: Stage, sounds: list[Array], duration_s: int) -> Array:
    """One of the sounds, over and over."""
    return np.resize(np.pad(stage.pick(sounds), (0, RATE_HZ // 4)), duration_s * RATE_HZ)


def meeting(bench: Bench) -> Scores:
    sounds = read_sounds(bench.data / "sounds")
    for room in bench.manikin_rooms:
        stage = bench.stage(room, "meeting")
        for people in (3, 3, 4, 4):
            clip, truth = _meeting(stage, sounds, people)
            rttm = bench.run("segments", *bench.save([clip]), "--speech-only", "--format", "rttm")
            answer = _read_rttm(rttm, truth.shape[1])
            yield "der_pct", diarization_error_pct(truth, answer)
            yield "miscounted_people", abs(len(answer) - people)


def _meeting(stage: Stage, sounds: list[Array], people: int) -> tuple[Clip, Array]:
    """People who keep their seats, and other sounds now and then; with who talks in each frame."""
    *seats, door = stage.seats(people + 1, 25)
    dry = _turns(stage, people)
    loud = (dry.reshape(people, -1, 5 * RATE_HZ // _FRAME_RATE_HZ) ** 2).mean(axis=2) > 0.01
    truth = binary_closing(loud.repeat(5, axis=1), np.ones((1, _FRAME_RATE_HZ // 2)))
    wet = np.zeros((_MEETING_S * RATE_HZ, 2))
    for voice, seat, talking in zip(dry, seats, truth, strict=True):
        wet += stage.place(voice, seat) * talking.mean() ** 0.5 * gain(stage.rng.uniform(-6, 0))
    for start in stage.rng.integers(0, (_MEETING_S - 2) * RATE_HZ, 6):
        wet[start : start + 2 * RATE_HZ] += 0.7 * stage.place(_repeated(stage, sounds, 2), door)
    background = np.concatenate([stage.background(10) for _ in range(_MEETING_S // 10)])
    return Clip(stage.level(wet + 0.1 * rms(wet) * background)), truth


def _turns(stage: Stage, people: int) -> Array:
    """Return each person's dry voice. Turns may overlap; the last person has two, far apart."""
    speech = [stage.speech[n] for n in stage.rng.choice(len(stage.speech), people, replace=False)]
    dry = np.zeros((people, _MEETING_S * RATE_HZ))
    start, regular, rare_turns_s = RATE_HZ, 0, [10, 95]
    while start < (_MEETING_S - 7) * RATE_HZ:
        speaker = regular = int(regular + stage.rng.integers(1, people - 1)) % (people - 1)
        if rare_turns_s and start > rare_turns_s[0] * RATE_HZ:
            speaker, rare_turns_s = people - 1, rare_turns_s[1:]
        samples = int(stage.rng.uniform(1.5, 6) * RATE_HZ)
        dry[speaker, start : start + samples] = stage.excerpt(speech[speaker], samples)
        start += samples + int(stage.rng.uniform(-1, 1.2) * RATE_HZ)
    return dry


def _read_rttm(text: str, n_frames: int) -> Array:
    """Return who talks when, as flags of shape (speakers, frames)."""
    talking: dict[str, Array] = defaultdict(lambda: np.zeros(n_frames, bool))
    for line in text.splitlines():
        _, _, _, start_s, duration_s, _, _, name, *_ = line.split()
        end_s = float(start_s) + float(duration_s)
        talking[name][round(_FRAME_RATE_HZ * float(start_s)) : round(_FRAME_RATE_HZ * end_s)] = True
    return np.reshape([*talking.values()], (-1, n_frames))


def diarization_error_pct(truth: Array, answer: Array) -> float:
    """Both are (speakers, frames). Overlap counts; 0.25 s either side of a true edge does not."""
    edges = np.diff(truth, prepend=False).any(axis=0)
    scored = ~binary_dilation(edges, iterations=_COLLAR_FRAMES)
    truth, answer = truth[:, scored].astype(int), answer[:, scored].astype(int)
    together = truth @ answer.T
    right = together[linear_sum_assignment(together, maximize=True)].sum()
    wrong = np.maximum(truth.sum(axis=0), answer.sum(axis=0)).sum() - right
    return float(100 * wrong / truth.sum())


def extract(bench: Bench) -> Scores:
    for room in bench.manikin_rooms:
        stage = bench.stage(room, "extract")
        for name, (count, snr_db) in _MIXTURES.items():
            for _ in range(8):
                seats = stage.seats(count, 30)
                dry = [stage.talking(8 * RATE_HZ) for _ in seats]
                wet = np.sum([*map(stage.place, dry, seats)], axis=0)
                (path,) = bench.save([Clip(stage.mix(wet, snr_db))])
                voice, wanted_deg = path.with_name("voice.wav"), stage.azimuths_deg[seats[0]]
                bench.run("extract", path, f"--azimuth={wanted_deg:g}", "-o", voice)
                yield f"{name}_residual_db", -sdr_db(soundfile.read(voice)[0], dry[0])


def sdr_db(heard: Array, dry: Array, n_taps: int = 512) -> float:
    """Return the part of `heard` that a 32 ms filter makes from the dry voice, over the rest.

    The rest is noise, other talkers and late echo.
    """
    cross = correlate(heard, dry)[len(dry) - 1 :]
    start = max(abs(cross[: RATE_HZ // 10]).argmax() - 64, 0)
    own, cross = correlate(dry, dry)[len(dry) - 1 :][:n_taps], cross[start : start + n_taps]
    own[0] *= 1 + 1e-9
    explained = cross @ solve_toeplitz(own, cross)
    return float(10 * np.log10(max(explained, 1e-20) / max(heard @ heard - explained, 1e-12)))


SUITES = (voices, meeting, extract)
