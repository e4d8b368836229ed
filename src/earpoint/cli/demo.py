"""`earpoint demo`: locate a synthetic scene and show the truth beside the estimate."""

import argparse

import numpy as np

from earpoint.angles import arc_deg
from earpoint.audio.sound import Sound
from earpoint.cli.console import say
from earpoint.cli.options import add_format
from earpoint.heads.sounds import synthetic_speech
from earpoint.heads.sphere import sphere_responses
from earpoint.locating.locate import locate
from earpoint.output.figures import check_figure_path, save_figure
from earpoint.output.rows import RowWriter
from earpoint.rendering.scene import render
from earpoint.util.arrays import Floats

_COLUMNS = ("time_s", "true_deg", "azimuth_deg", "error_deg", "confidence")
_ROW_EVERY_S = 0.5

DURATION_S = 8.0
T60_S = 0.4
SNR_DB = 10.0

_RATE_HZ = 16_000
_SWING_DEG = 60.0


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o",
        "--plot",
        default="earpoint-demo.png",
        metavar="PATH",
        help="where to save the plot (default: %(default)s)",
    )
    add_format(parser)


def run(arguments: argparse.Namespace) -> int:
    check_figure_path(arguments.plot)
    say(
        "This scene is synthetic: a generated voice walks around a rigid sphere, in a simulated "
        f"room (T60 {T60_S:g} s) with noise {SNR_DB:g} dB below it."
    )
    say("The built-in head, which is not that sphere, locates it. Positive is left.")
    scene = demo_scene(seed=0)
    result = locate(scene.audio, scene.sample_rate_hz, sources=1)

    columns = result.columns()
    times_s, estimated_deg = columns["time_s"], columns["azimuth_deg"]
    true_deg, confidences = demo_path_deg(times_s), columns["confidence"]
    errors_deg = arc_deg(true_deg, estimated_deg)
    shown = np.searchsorted(times_s, np.arange(_ROW_EVERY_S, DURATION_S, _ROW_EVERY_S))
    with RowWriter(_COLUMNS, arguments.format) as rows:
        rows.write(np.stack([times_s, true_deg, estimated_deg, errors_deg, confidences]).T[shown])
    heard = np.isfinite(errors_deg)
    say(f"Mean error {errors_deg[heard].mean():.1f}° in the {heard.mean():.0%} of frames heard.")

    figure = result.plot()
    axes = figure.axes[0]
    axes.plot(times_s, true_deg, color="black", linestyle="--", linewidth=1, label="truth")
    axes.legend(loc="upper right")
    axes.set_title("Synthetic scene: a walking voice in a noisy room")
    save_figure(figure, arguments.plot)
    say(f"Saved the plot as {arguments.plot}")
    return 0


def demo_path_deg(times_s: Floats) -> Floats:
    """Return where the demo's talker is: it walks from ahead to the left, the right and back."""
    return np.round(_SWING_DEG * np.sin(2 * np.pi * times_s / DURATION_S))


def demo_scene(seed: int) -> Sound:
    """Return a synthetic voice on that path around a rigid sphere, in a noisy simulated room."""
    head = sphere_responses(azimuths_deg=np.arange(360.0), sample_rate_hz=_RATE_HZ)
    voice = Sound(synthetic_speech(DURATION_S, _RATE_HZ, np.random.default_rng(seed)), _RATE_HZ)
    scene = render(voice, head, demo_path_deg, t60_s=T60_S, snr_db=SNR_DB, seed=seed)
    return Sound(scene.audio[: len(voice.audio)], _RATE_HZ)
