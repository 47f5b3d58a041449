"""Points in a plane whose distances follow given ones (metric MDS)."""

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE, smacof

_PLACING_STEPS = 100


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


def lay_out_by_landmarks(distances: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    """(point, 2) from distances (point, landmark), in linear time. `landmarks`: their places among the points.

    The landmarks are laid out alone. Every other point starts where triangulation puts it (de Silva and Tenenbaum
    2004), and moves by SMACOF's step to where it best keeps its distances to them.
    """
    among = (distances[landmarks] + distances[landmarks].T) / 2
    np.fill_diagonal(among, 0)
    anchors = lay_out(among)
    centre = anchors.mean(0)
    points = centre - (distances**2 - (among**2).mean(0)) @ np.linalg.pinv(anchors - centre).T / 2
    for _ in range(_PLACING_STEPS):
        pull = distances / cdist(points, anchors).clip(1e-12)
        points = centre + (points * pull.sum(1, keepdims=True) - pull @ anchors) / len(anchors)
    points[landmarks] = anchors
    return points


def place(points: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """Where one more point best keeps its distances to `points`, which stay where they are."""

    def misfit(point: np.ndarray) -> np.ndarray:
        return np.linalg.norm(points - point, axis=1) - distances

    starts = points.mean(0) + distances.mean() * np.array([[1, 0], [0, 1], [-1, 0], [0, -1]])
    return min((least_squares(misfit, start) for start in starts), key=lambda fit: fit.cost).x


def principal_axes(points: np.ndarray, dimensions: int) -> np.ndarray:
    """The first principal components, and zeros where the points have fewer dimensions."""
    found = PCA(min(dimensions, *points.shape), svd_solver="full")
    with np.errstate(invalid="ignore"):  # identical points have no variance to share out
        return np.pad(found.fit_transform(points.astype(np.float64)), [(0, 0), (0, dimensions - found.n_components_)])


def tsne(points: np.ndarray, seed: int) -> np.ndarray:
    if not np.ptp(points, axis=0).any():
        return np.zeros((len(points), 2))
    return TSNE(perplexity=min(30, (len(points) - 1) / 3), random_state=seed).fit_transform(points)
