"""Parting a take into what is learned and what it is then tested on."""

import numpy as np

from earpoint.calibration.takes import excerpt, total_s
from earpoint.methods.material import Take

_LEARNED_SHARE = 0.75
# Unused, so that the held-out sound is no echo of the learned sound.
_GAP_S = 0.25
_SHORTEST_HELD_OUT_S = 0.04
_LONGEST_HELD_OUT_S = 4.0


def split_take(take: Take) -> tuple[Take, Take | None]:
    """Return a take's start, and if there is enough its last quarter, up to 4 s of sound."""
    spans_s = take.active_spans_s
    heard_s = np.cumsum(np.diff(spans_s)[:, 0])
    # Leave room for the gap, but never learn from less than half.
    spare_s = heard_s[-1] - _GAP_S
    learned_s = max(_LEARNED_SHARE * spare_s, spare_s - _LONGEST_HELD_OUT_S, heard_s[-1] / 2)
    span = int(np.searchsorted(heard_s, learned_s))
    cut_s = float(spans_s[span, 1] - (heard_s[span] - learned_s))
    end_s = take.sound.duration_s
    held_out = excerpt(take, min(cut_s + _GAP_S, end_s), end_s)
    if total_s(held_out.active_spans_s) < _SHORTEST_HELD_OUT_S:
        return take, None
    return excerpt(take, 0, cut_s), held_out
