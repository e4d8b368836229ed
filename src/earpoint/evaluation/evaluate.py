"""Measuring one or several models on labelled recordings."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from earpoint.errors import EarpointError
from earpoint.evaluation.deciding import WINDOW_S, decide
from earpoint.evaluation.plot import plot_confusions
from earpoint.evaluation.scores import Decisions, Score
from earpoint.models.model import Model, as_model
from earpoint.output.figures import save_figure
from earpoint.takes.agreement import check_sign
from earpoint.takes.bearing import take_bearing
from earpoint.takes.recordings import LabelledInput, Recordings, find_recordings
from earpoint.takes.take import Take
from earpoint.util.files import PathLike

if TYPE_CHECKING:
    from matplotlib.figure import Figure

AnyModel = Model | PathLike | None
BUILT_IN = "built-in"

_SHORTEST_WINDOW_S = 0.05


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
        figure = plot_confusions(self.decisions)
        if path is not None:
            save_figure(figure, path)
        return figure


def evaluate(
    source: LabelledInput | Recordings,
    model: AnyModel | Sequence[AnyModel] | Mapping[str, AnyModel] = None,
    *,
    window_s: float = WINDOW_S,
    channels: tuple[int, int] | None = None,
    positive: str = "left",
    on_take: Callable[[], object] | None = None,
) -> Evaluation:
    """Measure models on labelled recordings, which are read one at a time.

    Parameters
    ----------
    source
        CSV files of `file,azimuth_deg`, folders whose names carry the angles, or
        `(Sound, azimuth_deg)` pairs.
    model
        A model, its path, or None for the built-in head; or several, in a list or by name.
    window_s
        How much sound each decision rests on. Pauses are left out.
    channels
        The left and the right ear, numbered from 1.
    positive
        "right" if the labels count clockwise.
    on_take
        Called after each take, to show progress.
    """
    if not window_s >= _SHORTEST_WINDOW_S:
        raise EarpointError(
            f"`window_s` must last {_SHORTEST_WINDOW_S:g} s or more; got {window_s}"
        )
    models = {name: as_model(each) for name, each in _named(model).items()}
    recordings = find_recordings(source, positive)
    bearings = []

    def takes() -> Iterator[Take]:
        for take in recordings.takes(channels):
            if len(take.active_spans_s):
                bearings.append(take_bearing(take)[1])
            yield take
            if on_take is not None:
                on_take()

    decisions = decide(list(models.values()), takes(), window_s)
    check_sign(recordings.name, bearings)
    return Evaluation(dict(zip(models, decisions, strict=True)))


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
