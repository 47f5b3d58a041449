"""Points in a plane whose distances follow given ones (metric MDS)."""

import numpy as np
from scipy.optimize import least_squares
from sklearn.manifold import smacof


def lay_out(distances: np.ndarray) -> np.ndarray:
    """(point, 2). It starts from the classical solution, so no chance is involved."""
    n = len(distances)
    if n < 2 or not distances.any():
        return np.zeros((n, 2))
    centring = np.eye(n) - 1 / n
    variances, axes = np.linalg.eigh(-0.5 * centring @ distances**2 @ centring)
    start = axes[:, [-1, -2]] * np.sqrt(variances[[-1, -2]].clip(0))
    start *= np.where(start[np.abs(start).argmax(0), [0, 1]] < 0, -1, 1)  # an eigenvector's sign is arbitrary
    return smacof(distances, init=start, n_init=1, max_iter=1000, eps=1e-9)[0]


def place(points: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """Where one more point best keeps its distances to `points`, which stay where they are."""

    def misfit(point: np.ndarray) -> np.ndarray:
        return np.linalg.norm(points - point, axis=1) - distances

    starts = points.mean(0) + distances.mean() * np.array([[1, 0], [0, 1], [-1, 0], [0, -1]])
    return min((least_squares(misfit, start) for start in starts), key=lambda fit: fit.cost).x
