"""Measuring one or several models on labelled recordings, and plotting their confusions."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from earpoint.audio.span import Span
from earpoint.errors import EarpointError
from earpoint.evaluation.decisions import WINDOW_S, Decisions, Score, decide
from earpoint.models.model import Model, as_model
from earpoint.output.figures import new_figure, save_figure
from earpoint.takes.agreement import check_sign
from earpoint.takes.recordings import LabelledInput, Recordings, find_recordings
from earpoint.takes.take import Take
from earpoint.util.files import PathLike, printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.collections import QuadMesh
    from matplotlib.figure import Figure

AnyModel = Model | PathLike | None
BUILT_IN = "built-in"

_SHORTEST_WINDOW_S = 0.05


_CELL_DEG = 5.0


@dataclass(frozen=True)
class Evaluation:
    """Each model's decisions on the same windows, by the model's name."""

    decisions: dict[str, Decisions]

    @property
    def scores(self) -> dict[str, Score]:
        """Each model's error measures. Those at each azimuth are in `decisions[name].per_angle`."""
        return {name: decisions.score for name, decisions in self.decisions.items()}

    def plot(self, path: PathLike | None = None) -> "Figure":
        """Draw each model's confusions and the error at each angle; save it if a path is given."""
        figure = _plot_confusions(self.decisions)
        if path is not None:
            save_figure(figure, path)
        return figure


def evaluate(
    source: LabelledInput | Recordings,
    model: AnyModel | Sequence[AnyModel] | Mapping[str, AnyModel] = None,
    *,
    mics: str = "auto",
    window_s: float = WINDOW_S,
    channels: tuple[int, int] | None = None,
    positive: str = "left",
    start_s: float = 0.0,
    end_s: float | None = None,
    on_take: Callable[[], object] | None = None,
) -> Evaluation:
    """Measure models on labelled recordings, which are read one at a time.

    Parameters
    ----------
    source
        CSV files of `file,azimuth_deg`, folders whose names carry the angles, or
        `(Sound, azimuth_deg)` pairs.
    model
        A model, its path, or None for no set-up; or several, in a list or by name.
    mics
        What the microphones are, where the model is None, as for `locate`.
    window_s
        How much sound each decision rests on. Pauses are left out.
    channels
        The left and the right ear, numbered from 1. By default, those that the models remember.
    positive
        "right" if the labels count clockwise.
    start_s, end_s
        Use only this part of every recording.
    on_take
        Called after each take, to show progress.

    Returns
    -------
    Evaluation

    Examples
    --------
    >>> earpoint.evaluate("labels.csv", {"own": "robot.earpoint"}).scores["own"].l1_deg < 5
    True
    """
    if not window_s >= _SHORTEST_WINDOW_S:
        raise EarpointError(
            f"`window_s` must last {_SHORTEST_WINDOW_S:g} s or more; got {window_s}"
        )
    named = _named(model)
    # Where several are compared, the others have their own microphones.
    models = {
        name: as_model(each).with_mics(
            mics if each is None or None not in named.values() else "auto"
        )
        for name, each in named.items()
    }
    if channels is None:
        channels = _remembered_channels(models)
    recordings = find_recordings(source, positive).within(Span.between(start_s, end_s))

    def takes() -> Iterator[Take]:
        for take in recordings.takes(channels):
            yield take
            if on_take is not None:
                on_take()

    decisions = decide(list(models.values()), takes(), window_s)
    best = min(decisions, key=lambda each: each.score.l1_deg)
    check_sign(recordings.name, best.true_deg, best.estimated_deg, channels)
    return Evaluation(dict(zip(models, decisions, strict=True)))


def _remembered_channels(models: Mapping[str, Model]) -> tuple[int, int] | None:
    remembered = {model.channels for model in models.values() if model.channels is not None}
    if len(remembered) > 1:
        raise EarpointError(
            "the models were calibrated on different channels; name the ears with `channels`"
        )
    return next(iter(remembered), None)


def _named(
    models: AnyModel | Sequence[AnyModel] | Mapping[str, AnyModel],
) -> Mapping[str, AnyModel]:
    if isinstance(models, Mapping):
        return models
    named: dict[str, AnyModel] = {}
    for model in [models] if isinstance(models, Model | str | os.PathLike | None) else models:
        if isinstance(model, Model):
            name = model.method.name
        else:
            name = BUILT_IN if model is None else os.fspath(model)
        named[f"{name} ({len(named) + 1})" if name in named else name] = model
    return named or {BUILT_IN: None}


def _plot_confusions(decisions: Mapping[str, Decisions]) -> "Figure":
    """Draw a column for each model: where its answers fall, and its mean error at each angle."""
    figure = new_figure(1.0 + 4.0 * len(decisions), 6.0)
    grid = figure.subplots(
        2, len(decisions), sharex="col", sharey="row", squeeze=False, height_ratios=(3, 1)
    )
    reach_deg = max(np.abs([d.true_deg, d.estimated_deg]).max() for d in decisions.values())
    limit_deg = 90 if reach_deg <= 90 + _CELL_DEG / 2 else 180
    for (name, answers), above, below in zip(decisions.items(), *grid, strict=True):
        mesh = _draw_confusions(above, answers, limit_deg)
        above.set_title(printable(name), parse_math=False)
        per_angle = answers.per_angle
        errors_deg = [score.l1_deg for score in per_angle.values()]
        below.plot(list(per_angle), errors_deg, marker="o", markersize=3)
        below.set_xlabel("true azimuth (°): right ← 0 → left")
    grid[0, 0].set_ylabel("estimated azimuth (°): right ← 0 → left")
    grid[1, 0].set_ylabel("mean error (°)")
    grid[1, 0].set_ylim(bottom=0)
    figure.colorbar(mesh, ax=grid[0], label="share of the answers at that angle (%)", pad=0.02)
    return figure


def _draw_confusions(axes: "Axes", answers: Decisions, limit_deg: int) -> "QuadMesh":
    edges_deg = np.arange(-limit_deg - _CELL_DEG / 2, limit_deg + _CELL_DEG, _CELL_DEG)
    counts = np.histogram2d(answers.estimated_deg, answers.true_deg, [edges_deg, edges_deg])[0]
    shares_pct = np.ma.masked_equal(100 * counts / np.maximum(counts.sum(axis=0), 1), 0)
    axes.axline((0, 0), slope=1, color="0.8", linewidth=0.8, zorder=0)
    ticks_deg = range(-limit_deg, limit_deg + 1, limit_deg // 3)
    axes.set(xticks=ticks_deg, yticks=ticks_deg)
    return axes.pcolormesh(edges_deg, edges_deg, shares_pct, cmap="viridis_r", vmin=0, vmax=100)
