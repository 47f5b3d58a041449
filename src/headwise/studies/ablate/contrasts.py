"""From each arc's losses to the harm that the best heads do beyond random ones."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from headwise.stats.bootstrap import Estimate, group_means


def loss_tables(
    losses: Mapping[str, np.ndarray], sentences: Mapping[str, np.ndarray], removed: Sequence[int], seed: int
) -> dict[str, pd.DataFrame]:
    """From what `summarise` takes of each relation. `all` pools their arcs."""
    losses = {**losses, "all": np.concatenate(list(losses.values()), 1)}
    sentences = {**sentences, "all": np.concatenate(list(sentences.values()))}
    summaries = (summarise(name, losses[name], sentences[name], removed, seed) for name in losses)
    curves, contrasts = zip(*summaries, strict=True)
    return {"ablation": pd.concat(curves), "ablation_contrasts": pd.concat(contrasts)}


def summarise(
    relation: str, losses: np.ndarray, sentence: np.ndarray, removed: Sequence[int], seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """losses: (1 + 2 × k, arc, own and other word), as `head_masks` orders them."""
    changes = (losses[1:] - losses[0]).reshape(len(removed), 2, *losses.shape[1:])
    changes = np.concatenate([0 * changes[:1], changes])
    unit, ks = np.unique(sentence, return_inverse=True)[1], [0, *removed]

    def mean(values: np.ndarray) -> Estimate:
        """Of (k, arc), for each k."""
        group = np.where(np.isnan(values), -1, np.arange(len(ks))[:, None])
        return group_means(values.ravel(), group.ravel(), len(ks), np.tile(unit, len(ks)), seed)

    about = {"relation": relation, "removed": ks}
    unmasked, curves = {"count": losses.shape[1], "loss": losses[0, :, 0].mean()}, []
    for index, choice in enumerate(("best", "random")):
        own = mean(changes[:, index, :, 0]).columns("loss_change")
        other = mean(changes[:, index, :, 1]).columns("other_loss_change", "other_")
        curves.append(pd.DataFrame(about | {"choice": choice} | own | other | unmasked))
    excess = changes[:, 0] - changes[:, 1]
    contrasts = (
        about
        | mean(excess[..., 0]).columns("over_random")
        | mean(excess[..., 0] - excess[..., 1]).columns("specific", "specific_")
        | {"sentences": unit.max() + 1, "specific_sentences": len(np.unique(unit[~np.isnan(losses[0, :, 1])]))}
    )
    return pd.concat(curves), pd.DataFrame(contrasts)
