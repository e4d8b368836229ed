"""The scene that `earpoint demo` analyses, and its picture."""

__all__: list[str] = []  # Private.
