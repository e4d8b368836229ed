"""Section 5 of the paper with its Figures 1 and 3, and the questions that it left open."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure

from earpoint.audio.sound import Sound
from earpoint.errors import EarpointError
from earpoint.heads.responses import Responses
from earpoint.methods.gcc.options import PerceptronOptions
from earpoint.methods.gcc.perceptron import Kernel
from earpoint.methods.gcc.waveforms import Correlator, max_lag_for
from earpoint.output.figures import new_figure
from earpoint.papers.ben_reuven_singer.corpus import AZIMUTHS_DEG, Corpus, record
from earpoint.papers.ben_reuven_singer.trials import CLASSES, Errors, Trial
from earpoint.papers.report import Report, Row

SEGMENTS = 2000

_COLUMNS = ("table", "method", *Errors._fields, "paper_error_pct", "paper_l1_deg")
_WINDOW = PerceptronOptions.segments
_BUDGET = PerceptronOptions.budget
_SEGMENT_LIMITS = (2 * _WINDOW, 10 * SEGMENTS)
_SIZES_PER_CLASS = (10, 20, 50, 100, 150, 250, 500, 1000)


def reproduce(
    responses: Responses,
    speakers: Sequence[Sound],
    *,
    moved_to: Responses | None = None,
    extras: bool = False,
    segments: int = SEGMENTS,
    seed: int = 0,
    on_progress: Callable[[float], object] | None = None,
) -> Report:
    """Run the paper's protocol on another head: Tables 1 and 2, and Figures 1 and 3.

    Parameters
    ----------
    responses
        A head in a room, measured every 10 degrees from -90 to 90.
    speakers
        One dry sound for each speaker. Alternate ones go to the training and the test half.
    moved_to
        The same head in another room. Adds the errors after a move there, for a frozen Fisher
        model and for a perceptron that goes on learning.
    extras
        Adds what the paper mentions but does not tabulate, and the perceptron with a budget.
    segments
        For each class, in each half.
    on_progress
        Called with the share of the work that is done.
    """
    fewest, most = _SEGMENT_LIMITS
    if not fewest <= segments <= most:
        raise EarpointError(f"`segments` must lie from {fewest} to {most}; got {segments}")
    tell = on_progress or (lambda _: None)
    rng = np.random.default_rng(seed)
    correlator = Correlator(max_lag_for(responses))
    corpus = record(responses, speakers, correlator, segments, rng)
    # Its own generator keeps the other rows the same with and without a move.
    move_rng = np.random.default_rng([seed, 1])
    moved = None if moved_to is None else record(moved_to, speakers, correlator, segments, move_rng)
    phat = Trial.of(corpus, correlator, rng)
    equalized = Trial.of(corpus, correlator.equalized_by(a for _, a in corpus.training), rng)
    tell(0.1)

    fisher, perceptron = phat.errors(phat.fisher()), phat.errors(phat.perceptron(Kernel()))
    rows: list[Row] = [
        ("1", "PHAT + Poly Kernels, D=5", *perceptron, 37.6, 20.0),
        ("1", "PHAT + Fisher", *fisher, 37.8, 20.2),
        ("1", "PHAT + Peak-finding", *phat.errors(phat.peak()), 44.8, 25.8),
        ("1", "Equalized CrossCor + Peak-finding", *equalized.errors(equalized.peak()), 59.1, 35.7),
    ]
    tell(0.3)
    rows += _table_2(corpus, correlator, phat, rng)
    tell(0.6)

    sizes = [CLASSES * size for size in _SIZES_PER_CLASS if size < segments]
    learning = {
        "Fisher": [phat.errors(phat.fisher(n)) for n in sizes] + [fisher],
        "Perceptron": [phat.errors(phat.perceptron(Kernel(), count=n)) for n in sizes]
        + [perceptron],
    }
    totals = [*sizes, CLASSES * segments]
    drawn = {
        "figure-1": mean_waveforms({"PHAT": phat, "Equalized": equalized}),
        "figure-3": error_curves(totals, learning, "Training segments"),
    }
    tell(0.8)

    if extras:
        plain = Trial.of(corpus, replace(correlator, weighting="plain"), rng)
        rows += [("extra", *row, None, None) for row in _extras(phat, equalized, plain)]
    if moved is not None:
        counts = [0, *totals]
        recovery = _recovery(phat, Trial.of(moved, correlator, move_rng), counts)
        rows += [("move", *row, None, None) for row in _recovery_rows(counts, recovery)]
        drawn["move"] = error_curves(counts, recovery, "Labelled segments since the move")
    tell(1.0)
    note = (
        f"{CLASSES} classes, {segments} training and {segments} test segments each, "
        f"l = {correlator.max_lag}. The paper's figures are for an AIBO, with l = 5."
    )
    return Report(_COLUMNS, rows, drawn, [note], ("error_se_pct", "l1_se_deg"))


def _table_2(
    corpus: Corpus, correlator: Correlator, phat: Trial, rng: np.random.Generator
) -> list[Row]:
    smoothed = Trial.of(corpus, replace(correlator, smoothing=_WINDOW), rng)
    scot = Trial.of(corpus, replace(correlator, smoothing=_WINDOW, weighting="scot"), rng)
    return [
        ("2", "Max. Likl. PHAT + Fisher", *phat.errors(phat.fisher(), _WINDOW), 3.7, 0.4),
        ("2", "SCOT + Fisher", *scot.errors(scot.fisher()), 4.8, 0.8),
        ("2", "Smoothed PHAT + Fisher", *smoothed.errors(smoothed.fisher()), 6.4, 1.3),
        ("2", "Smoothed PHAT + Peak-finding", *smoothed.errors(smoothed.peak()), 7.6, 1.3),
        ("2", "SCOT + Peak-finding", *scot.errors(scot.peak()), 7.8, 1.4),
    ]


def _extras(phat: Trial, equalized: Trial, plain: Trial) -> Iterator[Row]:
    yield "PHAT + Widrow-Hoff", *phat.regression_errors()
    yield "PHAT + Linear Kernel", *phat.errors(phat.perceptron(Kernel("linear")))
    yield "PHAT + RBF Kernel", *phat.errors(phat.perceptron(Kernel("rbf")))
    yield "Equalized CrossCor + Fisher", *equalized.errors(equalized.fisher())
    yield "Plain CrossCor + Fisher", *plain.errors(plain.fisher())
    yield "Plain CrossCor + Peak-finding", *plain.errors(plain.peak())
    small = phat.perceptron(Kernel(), budget=_BUDGET)
    yield "PHAT + Budget Perceptron", *phat.errors(small)
    yield "Summed PHAT + Budget Perceptron", *phat.errors(small, _WINDOW)
    yield "Max. Likl. PHAT + Peak-finding", *phat.errors(phat.peak(), _WINDOW)


def _recovery(before: Trial, after: Trial, counts: Sequence[int]) -> dict[str, list[Errors]]:
    """Return each model's errors in the new room, once it has seen each count of its segments."""
    perceptron = before.perceptron(Kernel(), budget=_BUDGET)
    adapting = []
    for start, end in zip([0, *counts], counts, strict=False):
        new = after.training[start:end], after.training_labels[start:end]
        perceptron = perceptron.partial_fit(*new, average=True)
        adapting.append(after.errors(perceptron))
    return {
        "Fisher, frozen": [after.errors(before.fisher())] * len(counts),
        "Fisher, trained in the new room": [after.errors(after.fisher())] * len(counts),
        "Budget Perceptron": adapting,
    }


def _recovery_rows(counts: Sequence[int], recovery: dict[str, list[Errors]]) -> Iterator[Row]:
    *fixed, (learner, curve) = recovery.items()
    for name, errors in fixed:
        yield name, *errors[0]
    for count, point in zip(counts, curve, strict=True):
        yield f"{learner}, after {count} segments", *point


def mean_waveforms(trials: Mapping[str, Trial]) -> Figure:
    """Draw each kind of waveform's mean and standard deviation, for a source dead ahead."""
    figure = new_figure(7, 6)
    panels = figure.subplots(len(trials), sharex=True, squeeze=False)[:, 0]
    for axes, (name, trial) in zip(panels, trials.items(), strict=True):
        ahead = trial.training[AZIMUTHS_DEG[trial.training_labels] == 0]
        lags = np.arange(ahead.shape[1]) - ahead.shape[1] // 2
        axes.errorbar(lags, ahead.mean(axis=0), ahead.std(axis=0), marker=".", capsize=3)
        axes.set(title=f"{name} waveform at 0°, mean ± 1 standard deviation", ylabel="Correlation")
        axes.grid(alpha=0.3)
    panels[-1].set_xlabel("Lag (samples at 16 kHz)")
    return figure


def error_curves(
    counts: Sequence[int], curves: Mapping[str, Sequence[Errors]], counted: str
) -> Figure:
    """Draw single-segment error rates against how many segments were learned from."""
    figure = new_figure(7, 4.5)
    axes = figure.subplots()
    for name, curve in curves.items():
        axes.plot(counts, [point.error_pct for point in curve], marker=".", label=name)
    axes.set_xscale("symlog", linthresh=100, linscale=0.3)
    axes.set(xlabel=counted, ylabel="Single-segment error (%)")
    axes.set(xlim=(0.8 * counts[0], 1.2 * counts[-1]))
    axes.grid(alpha=0.3)
    axes.legend()
    return figure
