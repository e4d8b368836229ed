"""Scenes with a known answer: a dry sound placed around a head."""

__all__: list[str] = []  # Private.
