"""Calibrated models and their files."""
