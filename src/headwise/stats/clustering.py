"""Five clustering algorithms, three quality indices, the choice of k, and how far two clusterings agree."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csgraph
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from scipy.stats import rankdata
from sklearn.cluster import DBSCAN, KMeans
from sklearn.manifold import spectral_embedding
from sklearn.metrics import calinski_harabasz_score, davies_bouldin_score
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import kneighbors_graph
from threadpoolctl import threadpool_limits

SHUFFLES = 9999
NOISE = 0
"""The label of a point that DBSCAN leaves out. Clusters count from 1."""
CANDIDATES = range(2, 9)
MOST_FITTED = 5000
"""Ward's linkage and the silhouette grow with the square of the points, so the rest join their nearest neighbour."""

_NEIGHBOURS = 15
_CORE_SHARES = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)


@dataclass(frozen=True)
class Clustering:
    labels: np.ndarray
    silhouette: float = np.nan
    davies_bouldin: float = np.nan
    calinski_harabasz: float = np.nan

    @property
    def k(self) -> int:
        return int(self.labels.max())


def cluster(points: np.ndarray, k: int | None, seed: int) -> dict[str, tuple[Clustering, list[Clustering]]]:
    """For each algorithm, the clustering that is chosen and those that it is chosen from."""
    fitted = points[np.sort(np.random.default_rng(seed).permutation(len(points))[:MOST_FITTED])]
    distinct = len(np.unique(fitted, axis=0))
    ks = [each for each in ([k] if k else CANDIDATES) if each <= min(distinct, len(fitted) - 2)]
    # Threads cost more than they gain on so few numbers, and change the rounding.
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        # The algorithms' tolerances are absolute.
        scaled = (fitted - fitted.mean(0)) / (fitted.std(0).max() or 1)
        found = {name: run(scaled, ks, seed) if ks else [] for name, run in _ALGORITHMS.items()}
        nearest = KDTree(fitted).query(points)[1] if len(fitted) < len(points) else np.arange(len(points))
        distances = cdist(scaled, scaled).astype(np.float32)
        chosen = {}
        for name, labellings in found.items():
            numbered = (_numbered(labels, scaled) for labels in labellings)
            usable = [labels for labels in numbered if 1 < labels.max() < np.count_nonzero(labels)]
            rated = [Clustering(labels[nearest], *indices(scaled, labels, distances)) for labels in usable]
            chosen[name] = consensus(rated, k) if rated else Clustering(np.ones(len(points), int)), rated
    return chosen


def consensus(candidates: Sequence[Clustering], k: int | None = None) -> Clustering:
    """The best mean rank on the three indices, and then the fewest clusters. With `k`, of those nearest to it."""
    if k:
        gap = min(abs(each.k - k) for each in candidates)
        candidates = [each for each in candidates if abs(each.k - k) == gap]
    scores = [(-each.silhouette, each.davies_bouldin, -each.calinski_harabasz) for each in candidates]
    ranks = rankdata(scores, axis=0).sum(1)
    return candidates[np.lexsort(([each.k for each in candidates], ranks))[0]]


def indices(points: np.ndarray, labels: np.ndarray, distances: np.ndarray) -> tuple[float, float, float]:
    """Silhouette, Davies-Bouldin and Calinski-Harabasz, without the noise."""
    kept = labels != NOISE
    member = labels[:, None] == np.arange(1, labels.max() + 1)
    # One product with the distances, which scikit-learn's silhouette would check and copy for every candidate.
    sums, sizes, own = (distances @ member.astype(distances.dtype))[kept], member.sum(0), member[kept]
    others = sizes[labels[kept] - 1] - 1
    inside, outside = sums[own] / np.maximum(others, 1), np.where(own, np.inf, sums / sizes).min(1)
    silhouette = np.where(others > 0, (outside - inside) / np.maximum(inside, outside).clip(1e-30), 0).mean()
    points, labels = points[kept], labels[kept]
    return float(silhouette), davies_bouldin_score(points, labels), calinski_harabasz_score(points, labels)


def _numbered(labels: np.ndarray, points: np.ndarray) -> np.ndarray:
    """From 1, along the first axis."""
    numbers = np.full(len(labels), NOISE)
    for number, label in enumerate(sorted(set(labels.tolist()) - {-1}, key=lambda c: points[labels == c, 0].mean()), 1):
        numbers[labels == label] = number
    return numbers


def _kmeans(points: np.ndarray, ks: Sequence[int], seed: int) -> list[np.ndarray]:
    return [KMeans(k, n_init=4, random_state=seed).fit_predict(points) for k in ks]


def _dbscan(points: np.ndarray, ks: Sequence[int], seed: int) -> list[np.ndarray]:
    """It takes no k: its candidates are the radii that make a given share of the points dense."""
    least = max(4, min(_NEIGHBOURS * 2, len(points) // 100))
    reach = KDTree(points).query(points, [least])[0]
    radii = np.unique(np.quantile(reach, _CORE_SHARES).clip(1e-9))
    found = [DBSCAN(radius, min_samples=least).fit_predict(points) for radius in radii]
    # The indices would reward leaving points out, so each number of clusters gets its largest radius.
    return list({labels.max(): labels for labels in found if labels.max() < max(*ks, *CANDIDATES)}.values())


def _agglomerative(points: np.ndarray, ks: Sequence[int], seed: int) -> list[np.ndarray]:
    tree = hierarchy.ward(points)
    return [hierarchy.fcluster(tree, k, "maxclust") for k in ks]


def _spectral(points: np.ndarray, ks: Sequence[int], seed: int) -> list[np.ndarray]:
    """One embedding serves every k: k clusters take its first k axes."""
    graph = kneighbors_graph(points, min(_NEIGHBOURS, len(points) // 2), include_self=True)
    # Each separate part has an eigenvalue of 0, and the solver can miss repeats. Weak links make them differ.
    firsts = np.unique(csgraph.connected_components(graph, directed=False)[1], return_index=True)[1].astype(np.int32)
    graph = graph + sparse.csr_matrix((np.full(len(firsts) - 1, 0.1), (firsts[:-1], firsts[1:])), graph.shape)
    axes = spectral_embedding((graph + graph.T) / 2, n_components=max(ks), drop_first=False, random_state=seed)
    return [KMeans(k, n_init=2, random_state=seed).fit_predict(axes[:, :k]) for k in ks]


def _gaussian_mixture(points: np.ndarray, ks: Sequence[int], seed: int) -> list[np.ndarray]:
    return [GaussianMixture(k, random_state=seed).fit_predict(points) for k in ks]


_ALGORITHMS: dict[str, Callable[[np.ndarray, Sequence[int], int], list[np.ndarray]]] = {
    "kmeans": _kmeans,
    "dbscan": _dbscan,
    "agglomerative": _agglomerative,
    "spectral": _spectral,
    "gaussian_mixture": _gaussian_mixture,
}


def match_labels(labels: np.ndarray, reference: np.ndarray, k: int) -> np.ndarray:
    """`labels`, renamed one to one so that as many as possible equal `reference`."""
    overlap = np.bincount(labels * k + reference, minlength=k * k).reshape(k, k)
    return linear_sum_assignment(overlap, maximize=True)[1][labels]


def agreement(labels: np.ndarray, reference: np.ndarray, k: int) -> int:
    return int((match_labels(labels, reference, k) == reference).sum())


def chance_agreement(labels: np.ndarray, reference: np.ndarray, k: int, seed: int) -> tuple[float, float]:
    """The mean agreement of shuffled labels, and how often they agree as well as the real ones."""
    orders = np.random.default_rng(seed).permuted(np.tile(labels, (SHUFFLES, 1)), axis=1)
    cells = orders * k + reference + k * k * np.arange(SHUFFLES)[:, None]
    overlaps = np.bincount(cells.ravel(), minlength=SHUFFLES * k * k).reshape(SHUFFLES, k, k)
    matched = np.array([linear_sum_assignment(overlap, maximize=True)[1] for overlap in overlaps])
    shuffled = np.take_along_axis(overlaps, matched[..., None], axis=2).sum((1, 2))
    as_well = int((shuffled >= agreement(labels, reference, k)).sum())
    return float(shuffled.mean()), (as_well + 1) / (SHUFFLES + 1)
