"""Audio in: files, pipes, the microphone and channel checks."""

__all__: list[str] = []  # Private.
