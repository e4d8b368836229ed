"""What training covers at each point. Harder matter comes once the network can locate."""

from dataclasses import dataclass
from typing import Self

_DOUBT_FROM_SHARE = 0.45
_KNOTS_FROM_SHARE = 0.74


@dataclass(frozen=True)
class Syllabus:
    """Which parts are taught.

    Attributes
    ----------
    doubt
        Sources include whistles, which cannot be placed, and stated confidence is scored.
    knots
        A crowd may be loudest in one part of it, which is still no source.
    crowds
        Half of all scenes are background alone, and most backgrounds are crowds. This is for
        the prominence network, which learns after the others.
    """

    doubt: bool = True
    knots: bool = True
    crowds: bool = False

    @classmethod
    def at(cls, share_done: float) -> Self:
        return cls(
            share_done >= _DOUBT_FROM_SHARE, share_done >= _KNOTS_FROM_SHARE, share_done >= 1
        )
