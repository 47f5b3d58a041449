import numpy as np
import pytest
import torch
from scipy.spatial.distance import cdist, jensenshannon, pdist

from headwise.stats.layout import lay_out, lay_out_by_landmarks
from headwise.studies.heads import profile


def test_landmarks_recover_points_that_lie_in_a_plane():
    points, landmarks = np.random.default_rng(0).normal(size=(500, 2)), np.arange(0, 500, 25)
    laid_out = lay_out_by_landmarks(cdist(points, points[landmarks]), landmarks)
    np.testing.assert_allclose(pdist(laid_out), pdist(points), atol=1e-4)


def test_landmarks_keep_distances_nearly_as_well_as_all_pairs_do():
    random = np.random.default_rng(0)
    points = random.normal(size=(6, 10))[random.integers(6, size=200)] + random.normal(0, 0.4, (200, 10))
    distances, landmarks = cdist(points, points), np.arange(0, 200, 5)
    layouts = lay_out(distances), lay_out_by_landmarks(distances[:, landmarks], landmarks)
    from_pairs, from_landmarks = (np.linalg.norm(pdist(layout) - pdist(points)) for layout in layouts)
    assert from_landmarks < 1.1 * from_pairs


def test_heads_that_are_all_alike_stand_at_one_place():
    assert not lay_out_by_landmarks(np.zeros((9, 3)), np.arange(3)).any()


def test_each_of_many_heads_is_compared_with_the_landmarks_alone():
    rows = torch.rand(1, 600, 9, generator=torch.Generator().manual_seed(0)).mul(5).softmax(-1)
    divergences, landmarks = profile.jensen_shannon(rows), profile.landmarks(600)
    assert divergences.shape == (1, 600, 64) and (landmarks[0], landmarks[-1]) == (0, 599)
    for head, landmark in (0, 0), (17, 5), (598, 63):
        expected = jensenshannon(rows[0, head], rows[0, landmarks[landmark]]) ** 2
        assert divergences[0, head, landmark] == pytest.approx(expected, abs=1e-5)
