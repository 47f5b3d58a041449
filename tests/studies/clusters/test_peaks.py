import numpy as np
import pandas as pd
import pytest
from scipy import stats

from headwise.studies.clusters.peaks import effect_sizes, peak_tables


def test_effect_sizes_are_those_of_scipy_on_the_pairs_drawn():
    random = np.random.default_rng(0)
    values = np.where(random.random(60) < 0.1, np.nan, random.integers(8, size=60))
    clusters = np.stack([random.integers(low, 4, 60) for low in (1, 1, 0, 3)])  # the third has noise
    times = random.poisson(1, (3, 60))
    effects, beyond_chance = effect_sizes(values, clusters, times)
    assert np.isnan(effects[:, 3]).all()
    for sample, layer in np.ndindex(3, 3):
        drawn = np.repeat(np.arange(60), times[sample] * (clusters[layer] > 0) * ~np.isnan(values))
        h = stats.kruskal(*(values[drawn][clusters[layer, drawn] == label] for label in (1, 2, 3))).statistic
        assert effects[sample, layer] == pytest.approx(h / (len(drawn) - 1))
        assert beyond_chance[sample, layer] == pytest.approx((h - 2) / (len(drawn) - 3))


def codes(clusters, **features):
    absent = dict.fromkeys(("similarity", "length", "structure"), np.nan)
    return pd.concat(
        pd.DataFrame(absent | features | {"layer": n, "cluster": row}) for n, row in enumerate(clusters, 1)
    )


def test_the_largest_of_many_chance_effects_keeps_0_in_its_interval():
    random = np.random.default_rng(0)
    tables = peak_tables(codes(random.integers(1, 9, (24, 100)), similarity=random.random(100)), 0)
    peak = tables["feature_peaks"].iloc[0]
    assert peak["effect_size"] > 0.1 and peak["low"] == 0
    assert tables["effect_order"]["may_peak"].all()


def test_tied_layers_share_the_peak_and_a_feature_leads_only_where_it_stands_out():
    random = np.random.default_rng(0)
    similarity, length = random.normal(size=(2, 400))
    cuts = np.array([length, similarity, similarity, similarity + length]) + random.normal(0, 0.3, (4, 400))
    order = peak_tables(codes(1 + (cuts > 0), similarity=similarity, length=length), 0)["effect_order"]
    expected = [["similarity", 2], ["similarity", 3], ["length", 1]]
    for column in "may_peak", "leads":
        assert order.loc[order[column], ["feature", "layer"]].values.tolist() == expected
