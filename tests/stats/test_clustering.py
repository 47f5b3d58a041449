from typing import get_args

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn import metrics

from headwise.stats import clustering
from headwise.studies.clusters import Algorithm

CENTRES = np.array([[0, 0], [12, 3], [20, -9], [30, 5]])


def blobs(k, n=240):
    truth = np.arange(n) % k
    return CENTRES[truth] + np.random.default_rng(0).normal(size=(n, 2)), truth + 1


@pytest.mark.parametrize(("k", "scale"), [(2, 1), (3, 1e-6), (4, 1e3)])
def test_every_algorithm_finds_planted_clusters_and_their_number(k, scale):
    points, truth = blobs(k)
    found = clustering.cluster(scale * points, None, 0)
    assert tuple(found) == get_args(Algorithm)
    for name, (chosen, _) in found.items():
        kept = chosen.labels != clustering.NOISE
        assert (chosen.labels[kept] == truth[kept]).all(), name
        assert kept.mean() > 0.9 if name == "dbscan" else kept.all()


def test_k_by_flag():
    found = clustering.cluster(blobs(3)[0], 5, 0)
    assert {chosen.k for name, (chosen, _) in found.items() if name != "dbscan"} == {5}


def test_points_beyond_the_fitted_sample_join_their_cluster(monkeypatch):
    monkeypatch.setattr(clustering, "MOST_FITTED", 90)
    points, truth = blobs(3)
    assert (clustering.cluster(points, None, 0)["agglomerative"][0].labels == truth).all()


def test_identical_points_are_one_cluster():
    assert {chosen.k for chosen, _ in clustering.cluster(np.ones((30, 2)), None, 0).values()} == {1}


def test_the_indices_are_scikit_learns_without_the_noise():
    points, labels = blobs(3)
    labels[:30], labels[30:50], labels[50] = 0, 2, 4
    scores = metrics.silhouette_score, metrics.davies_bouldin_score, metrics.calinski_harabasz_score
    expected = [score(points[30:], labels[30:]) for score in scores]
    assert clustering.indices(points, labels, cdist(points, points)) == pytest.approx(expected)


def test_two_indices_outvote_one():
    two, three = (
        clustering.Clustering(np.arange(k + 1), *scores) for k, scores in [(2, (0.6, 0.9, 10)), (3, (0.5, 0.8, 20))]
    )
    assert clustering.consensus([two, three]) is three
