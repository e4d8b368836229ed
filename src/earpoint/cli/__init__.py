"""The `earpoint` command: one thin module for each subcommand."""

__all__: list[str] = []  # Private.
