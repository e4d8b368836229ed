"""The two papers' experiments."""

__all__: list[str] = []  # Private.
