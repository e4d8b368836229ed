"""Rows, plots, the live dial and OSC."""

__all__ = ["auditory_plots"]
