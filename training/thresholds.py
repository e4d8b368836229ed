"""Choose the default method's thresholds on validation clips. This needs no torch.

Each table shows the candidates, and a star marks the one that its rule picks. Where that is better
by only a few clips, the value in use may stay.
"""

import argparse
import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np

import earpoint
from benchmarks.scorecard.answers import SURE, WRONG_DEG
from benchmarks.scorecard.stage import RATE_HZ, Clip, Responses, Stage, gain, rms
from earpoint.angles import CONFIDENCE_RADIUS_DEG, arc_deg, fold_deg, mirror_deg
from earpoint.heads.microphones import FRONT_DEG, Microphones
from earpoint.methods.contract import Thresholds
from earpoint.methods.steered import recognition
from earpoint.methods.steered.layout import FRAMING
from earpoint.methods.steered.method import Steered
from earpoint.tracking.estimates import Estimate, Evidence, Source
from earpoint.tracking.options import TrackingOptions
from earpoint.tracking.tracker import Tracker
from earpoint.util.options import settle_options
from training.rehearsal import CIRCLE_DEG, Stages, head_responses, heads, in_room, pair_responses

Figures = dict[str, float]
_ROOMS = 6
_SEATS_DEG = np.arange(-75.0, 76, 15)
_PROMPT_S = 0.06  # A row is stamped about a hop before it is known, so this is a delay of 130 ms.
_MISTAKE_DEG = 25.0  # about what it costs to take a person for another device; a late row, a fifth
_TELEPHONE_RATE_HZ = 8000  # Without the treble, a first syllable says least about the microphones.
_MOST_UNHEARD_PCT = 2.0


class Heard(NamedTuple):
    """A clip's evidence, which any thresholds can be tried on."""

    model: earpoint.Model
    evidence: list[Evidence]
    truths_deg: Sequence[float]

    def sources(self, thresholds: Thresholds, **given: float) -> list[Source]:
        return self._follow(thresholds, given)[0].sources()

    def tracks(self, thresholds: Thresholds) -> int:
        """Count what the rows show. A summary omits the briefest, but a robot turns to them."""
        return len({row.source for row in self._follow(thresholds, {})[1] if row.source})

    def _follow(
        self, thresholds: Thresholds, given: dict[str, float]
    ) -> tuple[Tracker, list[Estimate]]:
        options = settle_options(TrackingOptions, {"memory_s": math.inf, **given})
        tracker = Tracker(self.model.method.grid, FRAMING.hop_s, thresholds, options)
        return tracker, [row for each in self.evidence for row in tracker.follow(each, None)]


def _hear(model: earpoint.Model, clips: Sequence[Clip]) -> Iterator[Heard]:
    for clip in clips:
        evidence: list[Evidence] = []
        stream = model.stream(RATE_HZ, on_evidence=evidence.append, look_ahead=True)
        stream.push(clip.audio)
        stream.flush()
        yield Heard(model, evidence, clip.azimuths_deg)


def _choose(
    title: str,
    values: Sequence[float],
    measure: Callable[[float], Figures],
    cost: Callable[[float, Figures], float],
) -> float:
    table = {value: measure(value) for value in values}
    best = min(table, key=lambda value: cost(value, table[value]))
    print(title)
    for value, figures in table.items():
        cells = (f"{name} {figure:.2f}" for name, figure in figures.items())
        print(f" {'*' if value == best else ' '} {value:<6g}", *cells, sep="  ", flush=True)
    return best


def _pct(flags: Sequence[object]) -> float:
    return 100 * sum(map(bool, flags)) / len(flags)


def _frontal_model(head: earpoint.Responses) -> earpoint.Model:
    frontal = earpoint.Responses(FRONT_DEG, head.taps[np.abs(CIRCLE_DEG) <= 90], RATE_HZ)
    return earpoint.calibrate(frontal)


def _crowded(head: earpoint.Responses, number: int, rng: np.random.Generator) -> Responses:
    """Every other room is louder straight ahead, as when the head faces a crowd."""
    ahead = gain(7 * (number % 2)) ** np.exp(-np.abs(FRONT_DEG) / 25)
    return Responses(FRONT_DEG, in_room(head, FRONT_DEG, rng).taps * ahead[:, None, None])


def detection(data: Path, stages: Stages) -> None:
    """Be as strict as faint talkers allow, since real crowds are lumpier than simulated ones."""
    rng = np.random.default_rng(0)
    empty, long_empty, faint, several = (list[Heard]() for _ in range(4))
    for number, path in enumerate(heads(data)[:_ROOMS]):
        head = head_responses(path)
        stage = stages(_crowded(head, number, rng), path.name)
        model = earpoint.load() if number % 3 == 2 else _frontal_model(head)
        empty += _hear(model, stage.nobody(0.5, 70))
        long_empty += _hear(model, stage.nobody(10, 5))
        faint += _hear(model, stage.one_talker(0.5, 5, 74))
        for count in (1, 1, 2, 2, 3) * 4:
            seats = stage.seats(count, 20)
            mixed = stage.mix(
                np.sum([stage.talker(seat, 4) for seat in seats], 0), rng.uniform(5, 20)
            )
            several += _hear(model, [Clip(mixed, list(FRONT_DEG[seats]))])

    def measure(thresholds: Thresholds) -> Figures:
        phantoms = sum(each.tracks(thresholds) for each in long_empty)
        return {
            "unheard_pct": _pct([not each.sources(thresholds) for each in faint]),
            "false_alarm_pct": _pct([each.sources(thresholds) for each in empty]),
            "phantoms_per_min": 6 * phantoms / len(long_empty),
        }

    def asking(least: float) -> Figures:
        start, vague = {**Steered.thresholds.start, "prominence": least}, 1 - (1 - least) / 4
        return measure(replace(Steered.thresholds, start=start, vague={"prominence": vague}))

    def cost(least: float, figures: Figures) -> float:
        return max(figures["unheard_pct"] - _MOST_UNHEARD_PCT, 0) - least

    title = "prominence to start; a vague source may have a quarter of the doubt"
    _choose(title, (0.8, 0.9, 0.93, 0.95, 0.96, 0.97, 0.98, 0.99), asking, cost)

    def counting(widest_deg: float) -> Figures:
        thresholds = replace(Steered.thresholds, widest_deg=widest_deg)
        missed = invented = 0
        for each in several:
            found_deg = np.array([source.azimuth_deg for source in each.sources(thresholds)])
            near = np.abs(found_deg[:, None] - each.truths_deg) <= 10
            missed, invented = missed + (~near.any(0)).sum(), invented + (~near.any(1)).sum()
        return {"missed": missed, "invented": invented}

    widths_deg = 20, 25, 15, 30, 10, 45, 180  # Of equals, the first is picked.
    _choose("widest margin to start", widths_deg, counting, lambda _, f: sum(f.values()))


def summary(data: Path, stages: Stages) -> None:
    """Make the summaries of short, faint clips as right, and then as honest, as they can be."""
    rng, heard = np.random.default_rng(7), list[Heard]()
    for number, path in enumerate(heads(data)):
        head = head_responses(path)
        stage = stages(_crowded(head, number, rng), path.name)
        clips = [each for db in (-5, 0, 10) for each in stage.one_talker(0.5, db, 74)]
        heard += _hear(_frontal_model(head), clips)

    def measure(name: str, value: Any) -> Figures:
        thresholds = replace(Steered.thresholds, **{name: value})
        answers = [each.sources(thresholds, sources=1, min_confidence=0)[0] for each in heard]
        stated, answers_deg = np.array([(each.confidence, each.azimuth_deg) for each in answers]).T
        misses_deg = np.abs(answers_deg - [each.truths_deg[0] for each in heard])
        right = misses_deg <= CONFIDENCE_RADIUS_DEG
        gaps = np.bincount(np.minimum(5 * stated, 4).astype(int), stated - right)
        return {
            "error_deg": misses_deg.mean(),
            "gap_pct": 100 * np.abs(gaps).sum() / len(heard),
            "brier_ratio": np.mean((stated - right) ** 2) / right.var(),
        }

    # A source is held for 0.4 s after it was last heard, so anything longer would lose claps.
    upheld, guessed = (partial(measure, name) for name in ("shortest_s", "guess_log_odds"))
    _choose("seconds to be upheld", (0.1, 0.2, 0.3, 0.35), upheld, lambda _, f: f["error_deg"])
    log_odds = 0, 0.25, 0.5, 0.75, 1, 1.25, 1.5
    _choose("log-odds added for a guess", log_odds, guessed, lambda _, f: f["brier_ratio"])


def sides(data: Path, stages: Stages) -> None:
    """Be just strict enough that no talker gets the wrong side."""
    rng = np.random.default_rng(1)
    conditions: dict[str, list[Heard]] = {"level": [], "gain": [], "raised": [], "room": []}
    clear = np.abs(fold_deg(CIRCLE_DEG)) <= 65
    for number, path in enumerate(heads(data)):
        head, raised = head_responses(path), head_responses(path, elevation_deg=30)
        kept = CIRCLE_DEG % (20 if number % 2 else 5) == 0  # Few people measure every direction.
        model = earpoint.calibrate(earpoint.Responses(CIRCLE_DEG[kept], head.taps[kept], RATE_HZ))
        level = Responses(CIRCLE_DEG[clear], head.taps[clear])
        # In the room it is a few per cent off its size, like another of its make.
        other = head_responses(path, rng.choice([0.96, 1.04]))
        for name, responses in (
            ("level", level),
            ("raised", Responses(CIRCLE_DEG[clear], raised.taps[clear])),
            ("room", in_room(other, CIRCLE_DEG[clear][::3], rng)),
        ):
            stage = stages(responses, f"{path.name} {name}")
            clips = [stage.talker_clip(each, 2, 20) for each in rng.choice(len(stage.taps), 30)]
            conditions[name] += _hear(model, clips)
            if name == "level":
                tilts = gain(2.5) ** (rng.choice([-1, 1], (len(clips), 1)) * np.array([1, -1]))
                tilted = [
                    Clip(c.audio * t, c.azimuths_deg) for c, t in zip(clips, tilts, strict=True)
                ]
                conditions["gain"] += _hear(model, tilted)

    def measure(side: float) -> Figures:
        figures = {}
        for name, clips in conditions.items():
            answers = [
                (each.sources(replace(Steered.thresholds, side=side)), each.truths_deg[0])
                for each in clips
            ]
            sided = [
                (found[0].azimuth_deg, truth)
                for found, truth in answers
                if found and found[0].mirror_deg is None
            ]
            wrong = sum(
                bool(arc_deg(a, mirror_deg(truth)) < arc_deg(a, truth)) for a, truth in sided
            )
            figures[f"{name}_wrong_pct"] = 100 * wrong / len(clips)
            figures[f"{name}_undecided_pct"] = 100 - 100 * len(sided) / len(clips)
        return figures

    def cost(side: float, figures: Figures) -> float:
        return side + sum(figures[f"{name}_wrong_pct"] for name in conditions)

    _choose(
        "probability for a side", (0.9, 0.94, 0.96, 0.97, 0.98, 0.985, 0.99, 0.995), measure, cost
    )


def _devices(paths: Sequence[Path]) -> list[earpoint.Responses]:
    scaled = zip(paths, (0.35, 0.5, 0.75, 1.3), strict=False)
    return [
        *(head_responses(path, scale) for path, scale in scaled),
        *(pair_responses(Microphones("pair", spacing_m)) for spacing_m in (0.04, 0.1, 0.2, 0.5)),
    ]


def _dry_stages(paths: Sequence[Path], stages: Stages) -> Iterator[Stage]:
    """Hearing researchers often render a head with no room, which says little about its size."""
    for number, head in enumerate([earpoint.sphere_responses(), *map(head_responses, paths)]):
        yield stages(Responses(FRONT_DEG, head.taps[np.abs(CIRCLE_DEG) <= 90]), f"dry {number}")


def microphones(data: Path, stages: Stages) -> None:
    """Lean towards a human head as far as it lowers the error on people and on devices together."""
    rng, people, devices = np.random.default_rng(2), [], []
    paths, dry, starts = heads(data), list[Clip](), list[Clip]()
    for stage in _dry_stages(paths[:4], stages):
        starts += [_after_quiet(stage) for _ in range(40)]
        for seats in (stage.seats(2, 20) for _ in range(6)):
            walk_deg = np.linspace(FRONT_DEG[seats[0]], FRONT_DEG[seats[1]], 3 * RATE_HZ)
            first, second = (stage.talker(seat, 3) for seat in seats)
            walker = stage.move(stage.talking(len(walk_deg)), walk_deg)
            dry += [Clip(stage.level(audio)) for audio in (first, first + second, walker)]
    for path in paths[:4]:
        stage = stages(in_room(head_responses(path), _SEATS_DEG, rng), path.name)
        people += stage.one_talker(0.5, 0, 33) + stage.one_talker(0.25, 30, 22)
    for number, device in enumerate(_devices(paths[4:])):
        devices += stages(in_room(device, _SEATS_DEG, rng), str(number)).one_talker(6, 20, 11)

    def errors_deg(
        clips: list[Clip], **options: float
    ) -> tuple[list[float], list[float], list[float]]:
        results = [earpoint.locate(clip.audio, RATE_HZ, **options) for clip in clips]  # type: ignore[arg-type]
        misses = [
            abs((r.azimuth_deg or 0) - c.azimuths_deg[0])
            for r, c in zip(results, clips, strict=True)
        ]
        return misses, [r.confidence or 0 for r in results], [r.margin_deg or 90 for r in results]

    def measure(log_odds: float) -> Figures:
        with patch.object(recognition, "HUMAN_LOG_ODDS", log_odds):
            misses, confidences, margins = map(np.array, errors_deg(devices))
            human_misses = errors_deg(people, min_confidence=0)[0]
            assumed = [earpoint.locate(clip.audio, RATE_HZ).microphones for clip in dry]
            late_pct = _first_second(starts, _TELEPHONE_RATE_HZ)[0]
        return {
            "late_pct": late_pct,
            "dry_mistaken_pct": _pct([not Microphones().resembles(each) for each in assumed]),
            "people_deg": float(np.mean(human_misses)),
            "devices_deg": float(misses.mean()),
            "sure_wrong_pct": _pct(list((misses > WRONG_DEG) & (confidences >= SURE))),
            "outside_margin_pct": _pct(list(misses > margins)),
        }

    _choose(
        "log-odds added for a human head",
        (0, 1, 2, 3),
        measure,
        lambda _, f: (
            f["sure_wrong_pct"] / 2
            + 2 * f["people_deg"]
            + f["devices_deg"]
            + _MISTAKE_DEG / 100 * (f["dry_mistaken_pct"] + f["late_pct"] / 5)
        ),
    )


def _after_quiet(stage: Stage) -> Clip:
    """A second of speech that starts in faint hiss, anywhere within a hop, and ends the clip."""
    (seat,) = stage.seats(1, 0)
    quiet = int(stage.rng.integers(RATE_HZ // 2, 2 * RATE_HZ))
    while rms((dry := stage.talking(RATE_HZ))[: RATE_HZ // 100]) < 1:
        pass
    wet = stage.place(np.pad(dry, (quiet, 0)), seat)
    hiss = gain(stage.rng.uniform(-50, -25)) * stage.rng.standard_normal(wet.shape)
    return Clip(stage.level(wet + hiss), [stage.azimuths_deg[seat]])


def _first_second(clips: Sequence[Clip], rate_hz: int = RATE_HZ) -> tuple[float, float]:
    """Return the shares of live onsets that are answered late, and of rows sure and wrong."""
    late, sure_and_wrong = [], []
    for audio, (truth_deg,) in clips:
        heard = earpoint.Sound(audio.astype(np.float32), RATE_HZ).at_rate(rate_hz)
        rows = [row for row in earpoint.load().stream(rate_hz).push(heard) if row.source]
        times_s, found_deg, stated = (
            np.array([getattr(row, name) for row in rows])
            for name in ("time_s", "azimuth_deg", "confidence")
        )
        misses_deg, due_s = np.abs(found_deg - truth_deg), len(audio) / RATE_HZ - 1 + _PROMPT_S
        late.append(not np.any((times_s <= due_s) & (misses_deg <= CONFIDENCE_RADIUS_DEG)))
        sure_and_wrong += list((stated >= SURE) & (misses_deg > WRONG_DEG))
    return _pct(late), _pct(sure_and_wrong)


def onsets(data: Path, stages: Stages) -> None:
    """Judge a live stream's microphones as soon as is safe for people and for devices together."""
    rng, paths = np.random.default_rng(3), heads(data)
    in_rooms = [
        [stages(in_room(each, _SEATS_DEG, rng), str(number)) for number, each in enumerate(kind)]
        for kind in (map(head_responses, paths[:4]), _devices(paths[4:]))
    ]
    dry, people, devices = (
        [_after_quiet(stage) for stage in kind for _ in range(200 // len(kind))]
        for kind in (list(_dry_stages(paths[:4], stages)), *in_rooms)
    )

    def measure(loud_units: float) -> Figures:
        figures = {}
        with patch.object(recognition, "LEAST_LOUD_UNITS", loud_units):
            for name, clips in (("dry", dry), ("people", people), ("devices", devices)):
                figures[f"{name}_late_pct"], figures[f"{name}_wrong_pct"] = _first_second(clips)
        return figures

    def cost(_: float, figures: Figures) -> float:
        return sum(figures.values()) - 0.9 * figures["devices_late_pct"]

    _choose("loud units before the first verdict", (60, 15, 150, 300, 600), measure, cost)


def main() -> None:
    topics = {each.__name__: each for each in (detection, summary, sides, microphones, onsets)}
    parser = argparse.ArgumentParser(prog="python -m training.thresholds", description=__doc__)
    parser.add_argument("data", type=Path, help="the training data")
    parser.add_argument("topics", nargs="*", help=f"any of {', '.join(topics)}; by default all")
    given = parser.parse_args()
    warnings.simplefilter("ignore", earpoint.EarpointWarning)
    stages = Stages(given.data)
    for name in given.topics or topics:
        topics[name](given.data, stages)


if __name__ == "__main__":
    main()
