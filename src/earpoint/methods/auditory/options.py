"""The calibration options of the lso, mso and olives methods."""

import math
from dataclasses import dataclass
from typing import Annotated

from earpoint.methods.contract import MethodOptions
from earpoint.util.options import Option

FEATURE_NAMES = ("decimation", "rms", "both", "mean")
_CLASSIFIER = Option(
    "the paper's nearest neighbours, or naive Bayes, which also learns rooms and noise",
    choices=("knn", "bayes"),
)


@dataclass(frozen=True)
class AuditoryOptions(MethodOptions):
    """The paper's feature and classifier by default."""

    feature: Annotated[
        str,
        Option(
            "decimation by 500, RMS over 512 samples, both, or the signed time mean",
            choices=FEATURE_NAMES,
        ),
    ] = "decimation"
    classifier: Annotated[str, _CLASSIFIER] = "knn"
    neighbours: Annotated[int, Option("how many neighbours vote in knn", bounds=(1, math.inf))] = 20
    # Outside these bounds the cochlea is below its threshold or far past its measurements.
    level_db_spl: Annotated[
        float, Option("the level to which all sound is brought, in dB SPL", bounds=(20, 100))
    ] = 60.0
    outer_ear: Annotated[bool, Option("model the ear canal's resonance")] = True
    internal_noise: Annotated[bool, Option("add the olives' own noise")] = False


@dataclass(frozen=True)
class OlivesOptions(AuditoryOptions):
    """The stronger classifier by default."""

    classifier: Annotated[str, _CLASSIFIER] = "bayes"
