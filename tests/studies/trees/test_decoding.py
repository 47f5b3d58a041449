import numpy as np
import pytest
from scipy.sparse.csgraph import minimum_spanning_tree, shortest_path
from scipy.stats import spearmanr

from headwise.stats.items import Items
from headwise.studies.trees.decoding import Undirected, finds_root, spanning_trees
from headwise.studies.trees.measures import METRICS, Sizes, measure
from headwise.studies.trees.scoring import DecodedSentence, chain
from headwise.studies.trees.sentences import Gold
from tests.trees import tree

GOLD = Gold(tree("Yes/5/discourse ,/5/punct the/4/det cat/5/nsubj:pass slept/0/root here/5/advmod ./5/punct"))


def on_a_line(*places):
    return np.abs(np.subtract.outer(places, places))[None].astype(float)


def test_distances_and_depths_are_the_shortest_paths(english):
    for gold in map(Gold, english.sentences):
        arcs = gold.governors[:, None] == np.arange(gold.tree.n_words)
        paths = shortest_path(arcs, directed=False)
        np.testing.assert_array_equal(gold.distances, paths)
        np.testing.assert_array_equal(gold.depths, paths[gold.tree.governors.index(0)])


def test_the_spanning_trees_are_scipys():
    distances = np.triu(np.random.default_rng(0).random((5, 9, 9)), 1)
    for upper, parents in zip(distances, spanning_trees(distances + distances.mT, np.arange(5)), strict=True):
        edges = {tuple(sorted(edge)) for edge in enumerate(parents) if edge[1] >= 0}
        assert edges == set(zip(*minimum_spanning_tree(upper).nonzero(), strict=True))


def test_uuas_drops_punctuation_before_the_tree_is_made():
    # Along the line: the, cat, the comma, slept, Yes, here. The comma would break the edge from cat to slept.
    found = Undirected.of(GOLD, on_a_line(4, 2, 0, 1, 3, 5, 9))
    assert [GOLD.tree.words[at] for at in GOLD.dependents] == ["Yes", "the", "cat", "here"]
    assert found.found.tolist() == [[True, True, True, False]]


def test_punctuation_is_never_the_root():
    assert finds_root(GOLD, np.array([[3, 0, 3, 2, 1, 2, 0], [3, 0, 3, 1, 2, 2, 0]])).tolist() == [True, False]


def test_las_counts_punctuation_and_leaves_subtypes_out():
    names = ["root", "advmod", "det", "discourse", "nsubj", "punct"]
    # `cat` is likelier to be the root than anything else, but `slept` is likelier still.
    likeliest = np.eye(6)[[3, 5, 1, 4, 0, 1, 5]] + [[0.0] * 6] * 7
    likeliest[3] = 0.6, 0, 0, 0, 0.4, 0
    distances = GOLD.distances.astype(float)
    distances[5, 6] = distances[6, 5] = 0.5
    distances[4, 6] = distances[6, 4] = 1.5
    parse = DecodedSentence.of(GOLD, distances[None], GOLD.depths[None], np.log(likeliest + 1e-9)[None], names)
    assert (parse.governors[0] + 1).tolist() == [5, 5, 4, 5, 0, 5, 6]
    assert parse.relations[0].tolist() == ["discourse", "punct", "advmod", "nsubj", "root", "advmod", "punct"]
    sums = dict(zip(METRICS, parse.sums[:, 0], strict=True))
    assert (sums["uas"], sums["las"], sums["uuas"], sums["root"]) == (6, 5, 4, 1)


def test_the_chain_joins_neighbours_across_punctuation():
    found, sums = chain(GOLD, rightward=True)
    assert found.tolist() == [False, True, True, True]
    assert sums[METRICS.index("uas")] == 2 and chain(GOLD, rightward=False)[1][METRICS.index("uas")] == 1


def test_the_correlation_is_a_mean_over_words_then_sentences_then_lengths():
    distances = on_a_line(4, 2, 0, 1, 3, 5, 9)
    by_word = [spearmanr(ours, theirs).statistic for ours, theirs in zip(distances[0], GOLD.distances, strict=True)]
    assert Undirected.of(GOLD, distances).spearman[0] == pytest.approx(np.mean(by_word))
    lengths, sums = np.array([4, 5, 5, 5, 50, 51]), np.array([[0.0], [0.1], [0.2], [0.3], [0.8], [0.0]])
    assert measure("spearman", sums, Sizes(lengths - 1, lengths, Items.of("abcdef")), 0).value == pytest.approx([50])
