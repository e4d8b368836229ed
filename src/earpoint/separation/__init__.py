"""One source out of a mixture, given where each source is."""

__all__: list[str] = []  # Private.
