"""Rows, plots, the live dial and OSC."""
