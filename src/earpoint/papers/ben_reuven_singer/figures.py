"""The paper's Figures 1 and 3."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from earpoint.output.figures import new_figure
from earpoint.papers.ben_reuven_singer.corpus import AZIMUTHS_DEG
from earpoint.papers.ben_reuven_singer.trials import Errors, Trial

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def mean_waveforms(trials: Mapping[str, Trial]) -> "Figure":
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
) -> "Figure":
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
