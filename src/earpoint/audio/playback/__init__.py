"""Taking the device's own loudspeaker out of what its ears hear."""

__all__: list[str] = []  # Private.
