"""The part of a recording that is to be used."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Self, TypedDict

from earpoint.errors import EarpointError
from earpoint.util.arrays import Floats
from earpoint.util.options import Option, settle_options

_LATEST_S = 1e9


class SpanOptions(TypedDict, total=False):
    """Each is a keyword of the calls that read a recording, and a flag."""

    start_s: Annotated[
        float,
        Option(
            "begin this many seconds into the recording",
            default=0.0,
            bounds=(0, _LATEST_S),
            flag=("--start", "TIME"),
        ),
    ]
    end_s: Annotated[
        float | None,
        Option(
            "stop this many seconds into the recording",
            bounds=(0, math.inf),
            flag=("--end", "TIME"),
        ),
    ]


@dataclass(frozen=True)
class Span:
    """Seconds from the start of a recording. The end may lie past the recording's own."""

    start_s: float = 0.0
    end_s: float = math.inf

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> Self:
        """Check the `SpanOptions` among some options."""
        settled = settle_options(SpanOptions, options)
        span = cls(settled["start_s"], math.inf if settled["end_s"] is None else settled["end_s"])
        if span.end_s <= span.start_s:
            raise EarpointError(
                f"`end_s` must lie after `start_s`; got {span.start_s:g} s to {span.end_s:g} s"
            )
        return span

    @classmethod
    def between(cls, start_s: float, end_s: float | None) -> Self:
        return cls.from_options({"start_s": start_s, "end_s": end_s})

    def samples(self, frames: int | None, sample_rate_hz: float) -> int | None:
        """Return how many samples to expect of an input, if its length or the span's is known."""
        start, end = self._edges(sample_rate_hz)
        end = min(end, frames or math.inf)
        return max(round(end) - start, 1) if end < math.inf else None

    def cut(self, blocks: Iterable[Floats], sample_rate_hz: float, name: str) -> Iterator[Floats]:
        """Yield the samples within the span, and read no further."""
        (start, end), first = self._edges(sample_rate_hz), 0
        for block in blocks:
            if first + len(block) > start:
                yield block[max(start - first, 0) : round(min(end - first, len(block)))]
            first += len(block)
            if first >= end:
                return
        if start and first <= start:
            raise EarpointError(
                f"{name}: ends at {first / sample_rate_hz:g} s, so nothing follows "
                f"`start_s={self.start_s:g}`"
            )

    def _edges(self, sample_rate_hz: float) -> tuple[int, float]:
        start = round(self.start_s * sample_rate_hz)
        return start, max(round(self.end_s * sample_rate_hz, 0), start + 1)
