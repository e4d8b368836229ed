"""Ben-Reuven & Singer: classifiers of the whole generalized cross-correlation waveform."""

__all__ = ["fisher", "peak", "perceptron", "waveforms", "widrow_hoff"]
