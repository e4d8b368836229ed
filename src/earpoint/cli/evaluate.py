"""`earpoint evaluate`: measure the error of models on labelled recordings."""

import argparse

from earpoint.cli.calibrate import add_positive
from earpoint.cli.console import progress
from earpoint.cli.options import add_channels, add_format, add_mics, add_span, span_options
from earpoint.evaluation.decisions import WINDOW_S, Score
from earpoint.evaluation.evaluate import evaluate
from earpoint.output.figures import check_figure_path
from earpoint.output.rows import RowWriter
from earpoint.takes.recordings import find_recordings
from earpoint.util.files import refuse_overwrite


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "labels",
        nargs="+",
        help="CSV files of file,azimuth_deg, or folders whose names carry the angles",
    )
    parser.add_argument(
        "--model",
        action="append",
        default=[],
        metavar="PATH",
        help="a model to measure; repeat it to compare several (default: no set-up)",
    )
    parser.add_argument(
        "--builtin",
        dest="model",
        action="append_const",
        const=None,
        help="beside them, measure how Earpoint does with no model",
    )
    parser.add_argument("--per-angle", action="store_true", help="one row for each true azimuth")
    parser.add_argument("--plot", metavar="PATH", help="save the confusion plot")
    parser.add_argument(
        "--window",
        dest="window_s",
        type=float,
        default=WINDOW_S,
        metavar="SECONDS",
        help="how much sound each decision rests on (default: %(default)g)",
    )
    add_mics(parser)
    add_format(parser)
    add_channels(parser)
    add_positive(parser)
    add_span(parser)


def run(arguments: argparse.Namespace) -> int:
    recordings = find_recordings(arguments.labels, arguments.positive)
    if arguments.plot is not None:
        check_figure_path(arguments.plot)
        refuse_overwrite(arguments.plot, [*recordings.paths, *arguments.model])
    with progress("evaluating", len(recordings)) as advance:
        evaluation = evaluate(
            recordings,
            arguments.model,
            mics=arguments.mics,
            window_s=arguments.window_s,
            channels=arguments.channels,
            on_take=advance,
            **span_options(arguments),
        )
    if arguments.per_angle:
        with RowWriter(("model", "azimuth_deg", *Score._fields), arguments.format) as rows:
            by_angle = [
                (name, azimuth_deg, *score)
                for name, decisions in evaluation.decisions.items()
                for azimuth_deg, score in decisions.per_angle.items()
            ]
            rows.write(sorted(by_angle, key=lambda row: row[1]))
    else:
        with RowWriter(("model", *Score._fields), arguments.format) as rows:
            rows.write((name, *score) for name, score in evaluation.scores.items())
    if arguments.plot is not None:
        evaluation.plot(arguments.plot)
    return 0
