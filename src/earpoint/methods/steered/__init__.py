"""The default method: a learned, causal weighting steered through a table of the head."""
