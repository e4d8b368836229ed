"""Labelled recordings: their labels, when their source sounds, and whether the two agree."""

__all__: list[str] = []  # Private.
