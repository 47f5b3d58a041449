import numpy as np
import pandas as pd
import pytest

from headwise.studies.heads import failures, misses
from headwise.studies.heads.relation_clusters import ZERO_MAP, relation_clusters
from headwise.syntax.arcs import Arcs
from tests.trees import treebank


def words_of(trees, pieces=1, unknown=False):
    rows = [
        (tree.id, word, relation)
        for tree in trees.sentences
        for word, relation in zip(tree.words, tree.relations, strict=True)
    ]
    return pd.DataFrame(rows, columns=["sentence", "word", "relation"]).assign(pieces=pieces, unknown=unknown)


def one_arc(relation, offset, word="w"):
    """A sentence whose only arc but for punctuation has this offset."""
    n = abs(offset) + 1
    root = n if offset > 0 else 1
    words = [f"{word}/{root}/{relation}", *[f"./{root}/punct"] * (n - 2), "r/0/root"]
    return " ".join(words if offset > 0 else words[::-1])


SENTENCE = "Dogs/2/nsubj chase/0/root the/6/det very/5/advmod old/6/amod cart/2/obj today/2/obl"


@pytest.mark.parametrize(
    ("dependent", "predicted", "landing"),
    [
        (5, 6, ""),
        (5, 2, "grandparent"),
        (5, 3, "sibling"),
        (5, 4, "child"),
        (4, 3, "neighbour"),
        (5, 7, "elsewhere"),
        (5, 0, "none"),
        (1, 0, "none"),
        (1, 7, "sibling"),
        (2, 1, ""),
    ],
)
def test_where_a_miss_lands(dependent, predicted, landing):
    trees = treebank("a/2/det b/0/root", SENTENCE)
    arcs = Arcs.of(trees)
    guesses = arcs.governor.copy()
    guesses[1 + dependent] = predicted
    assert arcs.landings(guesses).tolist() == [landing if word == dependent else "" for word in range(-1, 8)]


def test_the_table_of_misses_names_the_words():
    trees = treebank("a/2/amod b/0/root", SENTENCE)
    arcs = Arcs.of(trees)
    guesses = np.array([2, 1, 2, 1, 6, 5, 2, 2, 2])
    landing, best = arcs.landings(guesses), np.arange(len(arcs.relations)) + 1
    table = misses.misses(
        arcs,
        words_of(trees),
        guesses,
        landing,
        {"layer": best, "head": best + 1, "direction": np.full(len(best), "to_governor")},
    )
    text = "Dogs chase the very old cart today"
    assert table.to_numpy().tolist() == [
        ["2", "amod", 1, 2, 5, "old", 6, "cart", 2, "chase", "grandparent", text, "to_governor"]
    ]
    shares = misses.landing_shares(arcs, landing, 0).query("relation == 'amod'")
    assert shares["share"].tolist() == [100, 0, 0, 0, 0, 0]


def test_the_baselines_misses_are_classed_too():
    # obl's offsets are -5, +1 and +1, and +1 from "today" is past the end; det's are +3, +1 and +1.
    arcs = Arcs.of(treebank(SENTENCE, *["a/2/det b/3/obl c/0/root"] * 2))
    shares = misses.landing_shares(arcs, arcs.landings(arcs.governor), 0).query("baseline_count > 0")
    assert shares[["relation", "landing"]].to_numpy().tolist() == [["det", "neighbour"], ["obl", "none"]]


def test_factors_worked_by_hand():
    trees = treebank("the/2/det cat/0/root", "the/2/det dog/0/root", "dog/2/nsubj ran/0/root", "cat/0/root dog/1/conj")
    arcs, hit = Arcs.of(trees), np.arange(8) != 2
    words = words_of(trees, [1, 2, 1, 4, 4, 1, 2, 4], np.arange(8) == 3)
    factors = failures.Factors.of(arcs, words)
    # Among det's four words, cat is 1/4 against 2/8 in the corpus, dog 1/4 against 3/8, and the is 2/4 against 2/8.
    assert factors.frequency[[0, 2]] == pytest.approx([1, 2 / 3])
    det = failures.failure_factors(arcs, factors, hit, 0).query("relation == 'det'").set_index("factor")
    np.testing.assert_allclose(det[["in_hits", "in_misses"]], [[1.5, 2.5], [1, 2 / 3], [0, 100]])
    assert det["relative_difference"].iloc[:2].tolist() == pytest.approx([200 / 3, 50])
    assert det["notable"].tolist() == [True, True, False]
    assert failures.unknown_words(arcs, words, hit).to_numpy().tolist() == [["dog", 1, 1, 1]]


def test_common_offsets_are_the_five_most_frequent():
    offsets = [1] * 4 + [-1] * 3 + [2, 2, 3, 3, -9, -9, 4, 5]
    trees = treebank(*(one_arc("obl", offset) for offset in offsets))
    arcs = Arcs.of(trees)
    hit = np.isin(arcs.offset, [1, -9, 4])
    row = (
        failures.distance_scores(arcs, failures.Factors.of(arcs, words_of(trees)), hit, 0)
        .set_index("relation")
        .loc["obl"]
    )
    assert row[["common_count", "common_accuracy", "uncommon_count", "uncommon_accuracy"]].tolist() == pytest.approx(
        [13, 600 / 13, 2, 50]
    )
    by_offset = failures.offset_scores(arcs, hit).query("relation == 'obl'")
    assert by_offset[["offset", "correct", "count"]].to_numpy()[:3].tolist() == [[-9, 2, 2], [-1, 0, 3], [1, 4, 4]]


def test_the_joint_model_clears_a_factor_that_only_goes_with_distance():
    random = np.random.default_rng(1)
    trees = treebank(
        *(one_arc("obl", offset, f"w{n}") for n, offset in enumerate(random.choice([1, 3], 1500, p=[0.7, 0.3])))
    )
    arcs = Arcs.of(trees)
    far = arcs.offset == 3
    hit = random.random(len(arcs)) < np.where(far, 0.3, 0.8)
    factors = failures.Factors.of(arcs, words_of(trees, 1 + 2 * far + random.integers(3, size=len(arcs))))
    alone = failures.failure_factors(arcs, factors, hit, 0).query("relation == 'obl' and factor == 'pieces'")
    assert alone["low"].item() > 0
    together = failures.failure_model(arcs, factors, hit, [arcs.relations.index("obl")]).set_index("factor")
    assert together.loc["rare_offset", "low"] > 2
    assert together.loc["pieces", "low"] < 1 < together.loc["pieces", "high"]
    assert "unknown" not in together.index


def test_positional_heads_give_matching_clusters_until_the_common_offset_is_filtered():
    usual = {f"{name}{n}": offset for name, offset in {"a": 1, "b": -1, "c": 3}.items() for n in range(3)}
    arcs = Arcs.of(
        treebank(*(one_arc(name, offset) for name in usual for offset in [usual[name]] * (8 + int(name[1])) + [5]))
    )
    predictions = (arcs.position[:, None] + [1, -1, 3]).clip(0).astype(np.uint8)
    tables = relation_clusters(arcs, predictions, arcs.frequent(1), 0)
    clusters = tables["relation_clusters"]
    assert sorted(clusters.groupby("by_offsets")["relation"].agg(lambda names: "".join(names.str[0]))) == [
        "aaa",
        "bbb",
        "ccc",
    ]
    assert clusters["by_maps"].tolist() == clusters["by_offsets"].tolist()
    agreement = tables["cluster_agreement"]
    assert agreement["agree"].tolist() == [9, 3]
    assert agreement["p"].tolist() == pytest.approx([1 / 280, 1], abs=0.002)
    assert (tables["relation_layout"]["relation"] == ZERO_MAP).sum() == 2
