"""Which source is a voice, and who spoke when."""

__all__: list[str] = []  # Private.
