"""The binaural auditory model of Koshkina & Bouse, stage by stage.

pressure -> Ear -> Cochlea -> HairCells -> SuperiorOlives -> lateralization

Unlike Earpoint's azimuths, the model's lateralization is positive to the right.
"""

from earpoint.auditory.cochlea import Drnl, erb_centres_hz
from earpoint.auditory.ear import Ear, middle_ear_taps, outer_ear_taps
from earpoint.auditory.inputs import SAMPLE_RATE_HZ, at_level, rms_pa
from earpoint.auditory.stages import (
    AuditoryModel,
    Cochlea,
    HairCells,
    Lateralization,
    SuperiorOlives,
)

__all__ = [
    "SAMPLE_RATE_HZ",
    "AuditoryModel",
    "Cochlea",
    "Drnl",
    "Ear",
    "HairCells",
    "Lateralization",
    "SuperiorOlives",
    "at_level",
    "erb_centres_hz",
    "middle_ear_taps",
    "outer_ear_taps",
    "rms_pa",
]
