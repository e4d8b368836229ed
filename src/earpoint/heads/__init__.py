"""Heads: SOFA files, interpolation between directions, and simulated rooms."""

__all__ = ["sounds"]
