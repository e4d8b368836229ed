"""What every layer needs: array types, options, files, CSV, and the host process."""

__all__: list[str] = []  # Private.
