"""The built-in head: the average of measured ones."""

import numpy as np

from earpoint.heads.cues import Cues, unit_phasor
from earpoint.heads.interaural import cues_of
from earpoint.heads.responses import Responses
from earpoint.methods.steered.layout import FREQUENCIES_HZ, FRONT
from earpoint.methods.steered.table import Table


def average_head(heads: list[Responses]) -> Table:
    """Average delay, remaining phase and level apart, over each head and its mirror image.

    The mirror images cancel each listener's pose and the microphones' mismatch.
    """
    measured = [cues_of(head, FREQUENCIES_HZ).at(FRONT.azimuths_deg) for head in heads]
    delays_s = np.mean([cues.delays_s for cues in measured], axis=0)
    remainder = np.mean([unit_phasor(cues.remainder) for cues in measured], axis=0)
    levels_db = np.mean([cues.levels_db for cues in measured], axis=0)
    average = Cues(
        FRONT.azimuths_deg,
        FREQUENCIES_HZ,
        (delays_s - delays_s[::-1]) / 2,
        remainder + remainder[::-1].conj(),
        (levels_db + levels_db[::-1, :, ::-1]) / 2,
    )
    return Table.from_cues(average, "generic")
