"""Heads: SOFA files, interpolation between directions, rendering and simulated rooms."""
