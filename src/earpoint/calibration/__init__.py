"""From a head's responses, or labelled recordings, to a model."""

__all__: list[str] = []  # Private.
