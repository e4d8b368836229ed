"""Measuring models on labelled recordings."""

__all__: list[str] = []  # Private.
