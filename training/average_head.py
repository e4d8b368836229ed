"""The built-in head: the average of measured ones."""

from pathlib import Path

import numpy as np

from earpoint.heads.cues import unit_phasor
from earpoint.heads.interaural import cues_of
from earpoint.heads.microphones import AVERAGE_HEAD_PATH, FRONT_DEG
from earpoint.heads.sofa import read_sofa

FREQUENCIES_HZ = np.linspace(0, 12_000, 193)
"""A head of 25 cm does at 8 kHz what a human's does at nearly 12."""


def write_average_head(folder: Path) -> None:
    """Average delay, remaining phase and level apart, over each head and its mirror image.

    The mirror images cancel each listener's pose and the microphones' mismatch. Only heads that
    were measured well past the top frequency count.
    """
    heads = [read_sofa(path) for path in sorted(folder.iterdir())]
    measured = [
        cues_of(head, FREQUENCIES_HZ).at(FRONT_DEG)
        for head in heads
        if head.sample_rate_hz > 2 * FREQUENCIES_HZ[-1]
    ]
    delays_s = np.mean([cues.delays_s for cues in measured], axis=0)
    remainder = np.mean([unit_phasor(cues.remainder) for cues in measured], axis=0)
    remainder = unit_phasor(remainder + remainder[::-1].conj())
    levels_db = np.mean([cues.levels_db for cues in measured], axis=0)
    levels_db = (levels_db + levels_db[::-1, :, ::-1]) / 2 - levels_db.mean()
    np.savez(
        AVERAGE_HEAD_PATH,
        frequencies_hz=FREQUENCIES_HZ,
        delays_s=(delays_s - delays_s[::-1]) / 2,
        spectra=np.dstack([remainder.real, remainder.imag, levels_db]).astype(np.float32),
    )
