"""Levenberg-Marquardt as one would write it in numpy."""

import contextlib
import itertools

import numpy as np
from scipy.linalg import cho_factor, cho_solve

Shape = tuple[int, ...]


class NumpyNetwork:
    """The usual way: a vectorised forward pass and the whole Jacobian."""

    def __init__(self, shape: Shape, x: np.ndarray, t: np.ndarray) -> None:
        self.shape, self.x, self.t = shape, x, t
        self.starts = np.cumsum([0] + [(r + 1) * s for r, s in itertools.pairwise(shape)])

    def forward(self, w: np.ndarray) -> tuple[list[np.ndarray], list[np.ndarray]]:
        layers = [
            w[a:b].reshape(-1, s).T
            for (a, b), s in zip(itertools.pairwise(self.starts), self.shape[1:], strict=True)
        ]
        values = [self.x]
        for matrix in layers:
            n = matrix[:, 1:] @ values[-1] + matrix[:, :1]
            values.append(n if matrix is layers[-1] else np.tanh(n))
        return layers, values

    def errors(self, w: np.ndarray) -> np.ndarray:
        return (self.forward(w)[1][-1] - self.t).ravel()

    def jacobian(self, w: np.ndarray) -> np.ndarray:
        """Transposed: a row for each weight."""
        layers, values = self.forward(w)
        outputs, samples = self.t.shape
        jacobian = np.empty((len(w), outputs, samples))
        delta = np.repeat(np.eye(outputs)[:, :, None], samples, axis=2)
        for k in range(len(layers) - 1, -1, -1):
            block = jacobian[self.starts[k] : self.starts[k + 1]].reshape(-1, *delta.shape)
            block[0] = delta
            np.multiply(values[k][:, None, None], delta, out=block[1:])
            if k:
                delta = (layers[k][:, 1:].T @ delta.reshape(len(delta), -1)).reshape(-1, outputs, samples)
                delta *= 1 - values[k][:, None] ** 2
        return jacobian.reshape(len(w), -1)

    def train(self, w: np.ndarray, epochs: int) -> int:
        mu, e, identity = 1e-3, self.errors(w), np.eye(len(w))
        for epoch in range(epochs):
            jacobian = self.jacobian(w)
            curvature, slope = jacobian @ jacobian.T / len(e), jacobian @ e / len(e)
            while mu <= 1e10:
                with contextlib.suppress(np.linalg.LinAlgError):
                    factor = cho_factor(curvature + mu * identity, overwrite_a=True, check_finite=False)
                    trial = w - cho_solve(factor, slope, check_finite=False)
                    if (new := self.errors(trial)) @ new < e @ e:
                        w, e, mu = trial, new, max(mu / 10, 1e-20)
                        break
                mu *= 10
            else:
                return epoch + 1
        return epochs
