"""Ben-Reuven & Singer: classifiers of the whole generalized cross-correlation waveform."""
