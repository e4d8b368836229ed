"""Running a model on files and batches."""

__all__: list[str] = []  # Private.
