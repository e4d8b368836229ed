"""Audio in: files, pipes, the microphone and channel checks."""
