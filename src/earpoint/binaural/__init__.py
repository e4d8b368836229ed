"""Interaural time difference, level difference and coherence in auditory bands."""

__all__: list[str] = []  # Private.
