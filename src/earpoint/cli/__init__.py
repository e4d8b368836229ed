"""The `earpoint` command: one thin module for each subcommand."""
