"""A calibrated model, its file and its stream."""

__all__: list[str] = []  # Private.
