"""From evidence to sources, confidence and tracks."""

__all__: list[str] = []  # Private.
