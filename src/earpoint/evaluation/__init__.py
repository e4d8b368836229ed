"""Measuring models on labelled recordings."""
