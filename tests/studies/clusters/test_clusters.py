import numpy as np
import pandas as pd
import pytest
import spacy

import headwise
from headwise.corpora.similarity.pairs import Pair
from headwise.corpora.treebanks.dependency_labels import read_parses, spacy_parses
from headwise.models.loading import loader
from headwise.studies.clusters import reducers
from headwise.studies.clusters.features import structure
from headwise.studies.clusters.tables import cluster_tables, idle_codes, reconstruction, without_length
from tests import pairs, tiny

SETTINGS = ("kmeans", None, "pca")


def by_layer(codes):
    return dict(enumerate(codes, 1))


def planted(n=300):
    """Layer 1 groups by length, and layer 2 by similarity. Structure only follows length."""
    random = np.random.default_rng(0)
    length, alike = random.integers(10, 30, n), random.integers(2, size=n)
    table = pd.DataFrame({"pair": range(n), "similarity": 3 * alike + random.random(n), "length": length})
    codes = random.normal(size=(2, n, 2))
    codes[0, :, 0] += length
    codes[1, :, 0] += 12 * alike
    return codes, table.assign(structure=length + random.normal(size=n))


def test_each_layer_shows_its_planted_feature():
    codes, table = planted()
    tests = cluster_tables(by_layer(codes), table, *SETTINGS, 0)["cluster_tests"].set_index(["layer", "feature"])
    assert list(tests.index[tests["log10_p_holm"] < -2]) == [(1, "length"), (1, "structure"), (2, "similarity")]
    assert list(tests.index[tests["fixed_length_log10_p_holm"] < -2]) == [(2, "similarity")]
    assert tests.loc[(2, "similarity"), "effect_size"] == pytest.approx(0.75, abs=0.01)  # the most for two groups
    assert tests.loc[(2, "similarity"), "test"] == "mann_whitney"


def test_shuffled_features_show_no_effect():
    codes, table = planted()
    tests = cluster_tables(by_layer(codes), table.sample(frac=1, random_state=0).reset_index(drop=True), *SETTINGS, 0)
    assert tests["algorithm_tests"]["effect_size"].max() < 0.06
    assert tests["cluster_tests"]["log10_p_holm"].min() > np.log10(0.05)


def test_taking_length_out_uncovers_what_it_hid():
    codes, table = planted()
    hidden = codes[1:] + 400 * np.log(table["length"].to_numpy())[:, None]

    def leader(codes):
        tests = cluster_tables(by_layer(codes), table, *SETTINGS, 0)["cluster_tests"].query("feature != 'structure'")
        return tests.loc[tests["effect_size"].idxmax(), "feature"]

    assert (leader(hidden), leader(without_length(hidden, table["length"].to_numpy()))) == ("length", "similarity")


def test_a_feature_that_the_clusters_hide_is_pointed_out(tmp_path, monkeypatch):
    rows = pairs.rows(120)
    codes = np.array([[(50 * (index % 3), score) for index, (_, _, score) in enumerate(rows)]] * 3)
    monkeypatch.setattr(reducers, "fast_codes", lambda *_: codes)
    path = pairs.write(tmp_path / "pairs.tsv", rows)
    result = headwise.clusters(tiny.model("bert"), path, reducer="fast", spacy="none", k=3)
    assert any(finding.startswith("In layers 1 to 3, a regression clearly") for finding in result.findings)


def test_length_leads_with_random_weights_and_is_not_passed_off_as_learned(tmp_path):
    path = pairs.write(tmp_path / "pairs.tsv", pairs.rows(120))
    answer, caveat, *_ = headwise.clusters(tiny.model("bert"), path, reducer="fast", spacy="none", k=3).summary
    assert "mainly by their length in" in answer and "no sign of anything learned" in caveat


def test_a_code_that_adds_nothing_is_warned_of():
    losses = 1 + np.random.default_rng(0).random((50, 2, 1)) + np.zeros(4)
    losses[:, 0, 1] = 2 * losses[:, 0, 1] + np.resize([0.1, -0.1], 50)
    losses[:, 1, 1] += np.resize([0.1, -0.1], 50)
    table = reconstruction(losses, [1, 2], reducers.LOSSES, 0)
    assert table["saving"][:2].tolist() == pytest.approx([50, 0])
    [note] = idle_codes(table)
    assert "in layer 2:" in note


def test_structure_by_hand():
    parses = {"a": ["det", "root"], "b": ["det", "root"], "c": ["root", "det"], "d": ["root"]}
    found = structure([Pair("1", None, 1, (), *texts, None) for texts in ("ab", "ac", "dd", "ax")], parses)
    assert (found.pattern, found.count) == (("det", "root"), 4)
    # a + c counts det 2, root 2, det-root 1 and root-det 1.
    np.testing.assert_allclose(found.values, [1, 5 / np.sqrt(10 * 3), 1 / np.sqrt(3), np.nan])


def test_parses_are_found_by_their_text(tmp_path):
    def tree(text, *words):
        return f"# text = {text}\n" + "".join(
            f"{i}\t{word}\t_\t_\t_\t_\t{i - 1}\t{word}-label\t_\t_\n" for i, word in enumerate(words, 1)
        )

    path = tmp_path / "parses.conllu"
    path.write_text(
        "\n".join([tree("Ven.", "Ven", "."), tree("Sal del mar", "Sal", "de", "el", "mar"), tree("", "Ya")])
    )
    _, found = read_parses(path, ["sal  del mar", "Ven. Sal del mar", "Ya", "Otra"])
    assert {text: len(labels) for text, labels in found.items()} == {"sal  del mar": 4, "Ven. Sal del mar": 6, "Ya": 1}
    with pytest.raises(headwise.HeadwiseError, match="none of the pairs"):
        read_parses(path, ["Otra"])


def test_spacy_parses_its_own_language_only(tmp_path):
    pipeline = spacy.blank("en")
    pipeline.add_pipe("parser").add_label("nsubj")
    pipeline.initialize()
    pipeline.to_disk(tmp_path)
    text, spanish = "The cat is on the  mat.", "El gato duerme mucho."
    expected = [token.dep_ for token in pipeline("The cat is on the mat.")]
    assert spacy_parses(str(tmp_path), [text], check_language=True) == {text: expected}
    assert spacy_parses(str(tmp_path), [spanish], check_language=True) == {}
    with pytest.raises(headwise.HeadwiseError, match="spacy download"):
        spacy_parses("xx_not_installed", [text], check_language=False)


@pytest.mark.full
def test_another_algorithm_or_k_needs_neither_the_model_nor_training(model_folder, tmp_path, monkeypatch):
    path = pairs.write(tmp_path / "pairs.tsv", pairs.rows(30))
    first = headwise.clusters(model_folder, path, spacy="none")
    monkeypatch.delattr(loader, "load")
    monkeypatch.delattr(reducers.Reduction, "train")
    second = headwise.clusters(model_folder, path, spacy="none", algorithm="spectral", k=4)
    np.testing.assert_array_equal(first.arrays["codes"], second.arrays["codes"])
    codes = second.tables["codes"]
    assert (codes["cluster"] == codes["spectral"]).all()
    assert set(codes["cluster"]) == {1, 2, 3, 4}


def test_without_scores_or_parses_the_rest_runs(tmp_path):
    rows = [(first, second, None) for first, second, _ in pairs.rows(30)] + [("a " * 200, "b", None)]
    path = pairs.write(tmp_path / "pairs.tsv", rows)
    result = headwise.clusters(tiny.model("gpt2"), path, reducer="fast", spacy="none", dimensions=4, projection="tsne")
    assert set(result.tables["cluster_tests"]["feature"]) == {"length"}
    assert result.tables["codes"]["similarity"].isna().all()
    assert result.arrays["codes"].shape == (3, 30, 4)
    for words in "no scores", "--parses", "1 pair was left out":
        assert words in " ".join(result.findings)
        assert words in result.html
