"""The ultraconservative multiclass perceptron with kernels: equations 8 and 9."""

from dataclasses import dataclass, replace
from typing import Literal, Self, TypeAlias

import numpy as np

from earpoint.util.arrays import Floats, Integers

KernelName: TypeAlias = Literal["linear", "polynomial", "rbf"]

_ROWS_PER_BLOCK = 128
# Stored waveforms may be nearly alike, which leaves their Gram matrix nearly singular.
_RIDGE = 1e-8


@dataclass(frozen=True)
class Kernel:
    """x . y, (`offset` + x . y) ** `degree`, or exp(-`gamma` |x - y|^2)."""

    name: KernelName = "polynomial"
    degree: int = 5
    offset: float = 1.0
    gamma: float = 2.0

    def __call__(self, first: Floats, second: Floats) -> Floats:
        """Return the inner products of (n, lags) with (m, lags), in the kernel's space.

        Returns
        -------
        ndarray
            (n, m).

        Examples
        --------
        >>> Kernel("polynomial", degree=2)(np.array([[1.0, 2.0]]), np.eye(2))
        array([[4., 9.]])
        """
        products: Floats = first @ second.T
        if self.name == "linear":
            return products
        if self.name == "rbf":
            energies = np.add.outer(np.sum(first**2, axis=1), np.sum(second**2, axis=1))
            closeness: Floats = np.exp(self.gamma * (2 * products - energies))
            return closeness
        products += self.offset
        # Repeated multiplication is several times as fast as a general power.
        powers = products.copy()
        for _ in range(self.degree - 1):
            powers *= products
        return powers


@dataclass(frozen=True, eq=False)
class KernelPerceptron:
    """A hyperplane for each class, held as a weighted sum of the waveforms that it got wrong.

    Attributes
    ----------
    supports : (supports, lags)
    weights : (supports, classes)
    budget
        The most waveforms to store; None for no limit, as in the paper. Once the budget is spent,
        a mistake's update is projected onto the span of the stored waveforms in the kernel's
        space. Learning then goes on, in fixed memory and fixed time for each segment.
    """

    kernel: Kernel
    supports: Floats
    weights: Floats
    budget: int | None = None

    @classmethod
    def blank(cls, kernel: Kernel, lags: int, classes: int, budget: int | None = None) -> Self:
        """Return a perceptron that has seen nothing.

        Returns
        -------
        KernelPerceptron

        Examples
        --------
        >>> KernelPerceptron.blank(Kernel(), lags=27, classes=19).supports.shape
        (0, 27)
        """
        return cls(kernel, np.empty((0, lags)), np.empty((0, classes)), budget)

    def scores(self, waveforms: Floats) -> Floats:
        """Return each class's inner product with (waveforms, lags).

        Returns
        -------
        ndarray
            (waveforms, classes).

        Examples
        --------
        >>> blank = KernelPerceptron.blank(Kernel(), lags=3, classes=3)
        >>> learned = blank.partial_fit(np.eye(3), np.arange(3))
        >>> learned.scores(np.array([[0.1, 0.2, 0.9]])).argmax(axis=1)
        array([2])
        """
        blocks = np.array_split(waveforms.astype(float), len(waveforms) // _ROWS_PER_BLOCK + 1)
        return np.concatenate([self.kernel(rows, self.supports) @ self.weights for rows in blocks])

    def partial_fit(self, waveforms: Floats, labels: Integers, *, average: bool = False) -> Self:
        """Return a copy that has learned from (waveforms, lags), one after another.

        With `average`, the copy holds the mean of the hyperplanes over this pass instead of the
        last ones, which are tossed about by the latest few mistakes.

        Returns
        -------
        KernelPerceptron

        Examples
        --------
        >>> blank = KernelPerceptron.blank(Kernel(), lags=3, classes=3, budget=2)
        >>> len(blank.partial_fit(np.eye(3), np.arange(3)).supports)
        2
        """
        supports, weights = self.supports, self.weights.copy()
        # What must be taken from the last weights to give their mean over the pass.
        lateness = np.zeros_like(weights)
        inverse_gram = None
        start = 0
        while start < len(waveforms):
            room = _ROWS_PER_BLOCK if self.budget is None else self.budget - len(supports)
            stop = min(start + min(room or _ROWS_PER_BLOCK, _ROWS_PER_BLOCK), len(waveforms))
            block = waveforms[start:stop].astype(float)
            elapsed = np.arange(start, stop)[:, None] / len(waveforms)
            products = self.kernel(block, supports)
            if room:
                gram = self.kernel(block, block)
                updates = _uniform_updates(products @ weights, labels[start:stop], gram)
                wrong = updates.any(axis=1)
                supports = np.concatenate([supports, block[wrong]])
                weights = np.concatenate([weights, updates[wrong]])
                lateness = np.concatenate([lateness, (updates * elapsed)[wrong]])
            else:
                if inverse_gram is None:
                    inverse_gram = self._inverse_gram(supports)
                shares = products @ inverse_gram
                gram = shares @ products.T
                updates = _uniform_updates(products @ weights, labels[start:stop], gram)
                weights += shares.T @ updates
                lateness += shares.T @ (updates * elapsed)
            start = stop
        return replace(self, supports=supports, weights=weights - lateness if average else weights)

    def _inverse_gram(self, supports: Floats) -> Floats:
        gram = self.kernel(supports, supports)
        ridge = _RIDGE * (gram.diagonal().mean() or 1.0)
        return np.linalg.inv(gram + ridge * np.eye(len(gram)))


def _uniform_updates(scores: Floats, labels: Integers, gram: Floats) -> Floats:
    """Run equation 9 over a block, given its scores beforehand and its inner products.

    Returns (waveforms, classes): how much of each waveform joins each hyperplane.
    """
    from earpoint.methods.gcc.kernels import learn_in_turn

    # The kernel checks no bounds.
    if len(labels) != len(scores) or not 0 <= np.min(labels) <= np.max(labels) < scores.shape[1]:
        raise ValueError(f"each waveform needs a label from 0 to {scores.shape[1] - 1}")
    updates = np.zeros_like(scores)
    learn_in_turn(scores, np.asarray(labels), gram, updates)
    return updates
