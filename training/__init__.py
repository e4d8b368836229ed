"""Makes the shipped weights and the built-in head: `python -m training`."""
