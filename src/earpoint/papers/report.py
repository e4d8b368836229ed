"""What the reproduction of a paper gives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Row = Sequence[str | float | None]


@dataclass(frozen=True)
class Report:
    """A table of results beside the paper's, and the paper's figures drawn anew.

    Attributes
    ----------
    figures
        By the stem of the file that each is saved in, such as "figure-1".
    notes
        Lines that a reader needs beside the table.
    error_columns
        Those of `columns` that hold standard errors. The CSV format leaves them out.
    """

    columns: Sequence[str]
    rows: Sequence[Row]
    figures: Mapping[str, "Figure"]
    notes: Sequence[str] = ()
    error_columns: Sequence[str] = ()
