"""The calibration options of the lso, mso and olives methods."""

from dataclasses import dataclass, field, fields
from typing import Any

from earpoint.errors import EarpointError
from earpoint.util.options import check_choice

FEATURE_NAMES = ("decimation", "rms", "both", "mean")


def _classifier(default: str) -> Any:
    help_text = "the paper's nearest neighbours, or naive Bayes, which also learns rooms and noise"
    return field(default=default, metadata={"help": help_text, "choices": ("knn", "bayes")})


@dataclass(frozen=True)
class AuditoryOptions:
    """The paper's feature and classifier by default."""

    feature: str = field(
        default="decimation",
        metadata={
            "help": "decimation by 500, RMS over 512 samples, both, or the signed time mean",
            "choices": FEATURE_NAMES,
        },
    )
    classifier: str = _classifier("knn")
    neighbours: int = field(default=20, metadata={"help": "how many neighbours vote in knn"})
    level_db_spl: float = field(
        default=60.0, metadata={"help": "the level to which all sound is brought, in dB SPL"}
    )
    outer_ear: bool = field(default=True, metadata={"help": "model the ear canal's resonance"})
    internal_noise: bool = field(default=False, metadata={"help": "add the olives' own noise"})

    def __post_init__(self) -> None:
        for option in fields(self):
            check_choice(option, getattr(self, option.name))
        if not (isinstance(self.neighbours, int) and self.neighbours >= 1):
            raise EarpointError(f"neighbours must be a whole number from 1; got {self.neighbours}")
        # Outside this range the cochlea is below its threshold or far past its measurements.
        if not 20 <= self.level_db_spl <= 100:
            raise EarpointError(
                f"the level must lie from 20 to 100 dB SPL; got {self.level_db_spl}"
            )


@dataclass(frozen=True)
class OlivesOptions(AuditoryOptions):
    """The stronger classifier by default."""

    classifier: str = _classifier("bayes")
