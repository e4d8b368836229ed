"""The perceptron's loop. Each waveform's update depends on the one before, so NumPy cannot help."""

from earpoint.util.arrays import Floats, Integers
from earpoint.util.jit import compiled

# Classes with the same history tie, but a matrix product may round their scores apart.
_TIE = 1e-10


@compiled(nogil=True)
def learn_in_turn(scores: Floats, labels: Integers, gram: Floats, updates: Floats) -> None:
    """Fill `updates`, which starts at zero, and keep the later rows of `scores` up to date."""
    rows, classes = scores.shape
    for row in range(rows):
        label = labels[row]
        least = scores[row, label] - _TIE * gram[row, row]
        rivals = -1
        for other in range(classes):
            rivals += scores[row, other] >= least
        if rivals <= 0:
            continue
        for other in range(classes):
            if scores[row, other] >= least:
                updates[row, other] = 1 if other == label else -1 / rivals
                for later in range(row + 1, rows):
                    scores[later, other] += gram[later, row] * updates[row, other]
