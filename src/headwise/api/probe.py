"""`headwise probe`."""

from dataclasses import replace
from typing import Any

import numpy as np

from headwise.api.inputs import ModelLike, TreebankLike, as_treebank
from headwise.api.result import Result
from headwise.api.run import Run
from headwise.corpora.treebank import Treebank, format_tree
from headwise.errors import HeadwiseError, require_at_least, require_choice
from headwise.paths import StrPath
from headwise.studies.syntax.arcs import Arcs
from headwise.studies.syntax.views import check_view, choose_signal

RECIPES = ("converged", "published")


def probe(
    model: ModelLike,
    *,
    train: TreebankLike,
    test: TreebankLike,
    dev: TreebankLike | None = None,
    recipe: str = "converged",
    untrained: bool = False,
    resilience: bool = False,
    every_k: bool = False,
    signal: str | None = None,
    direction: str = "to_governor",
    min_arcs: int | None = None,
    tokenizer: Any = None,
    device: str | None = None,
    limit: int | None = None,
    seed: int = 0,
    out: StrPath | None = None,
) -> Result:
    """How much of the tree do all heads hold together, and is it spread out?

    Args:
        train, test, dev: treebanks. `dev` decides when to stop; by default a tenth of `train` does.
        recipe: `converged`, or `published` for Clark et al.'s single epoch.
        untrained: also probe the same model with random weights.
        resilience: train the probe again without each relation's k best heads.
        every_k: do so for every k, not only 0 to 10 and every tenth. Implies `resilience`.
        signal, direction: the view in which heads are ranked. Both signals are probed in any case.
        min_arcs: the least that a relation needs in `train` to be shown and to get a resilience curve.

    The other arguments are those of `heads`.
    """
    run = Run("probe", out, seed)
    seed = int(seed)  # torch takes no NumPy integer for a seed
    check_view(signal, direction)
    require_choice("recipe", recipe, RECIPES)
    require_at_least("min_arcs", min_arcs, 1)
    if recipe == "published" and dev is not None:
        raise HeadwiseError("The published recipe trains for one epoch and has no use for --dev. Leave one out.")
    given = {"train": train, "test": test, "dev": dev}
    treebanks = {role: as_treebank(treebank, limit) for role, treebank in given.items() if treebank is not None}
    for role, treebank in treebanks.items():
        Arcs.of(treebank).frequent(min_arcs if min_arcs and role == "train" else 1)
    run.check_splits(treebanks)

    with run.timing("pass"):
        source = run.source(model, tokenizer, device, [treebanks["test"]])
        from headwise.models.store import open_stores
        from headwise.studies.probe.features import Split, WordMaps
        from headwise.studies.probe.study import ProbeStudy

        sources = [source, source.untrained(seed)] if untrained else [source]
        stores = open_stores(sources, [(treebank.name, treebank.texts) for treebank in treebanks.values()], WordMaps())
    description = stores[0][0].model
    signal = choose_signal(signal, description)
    run.note(*description["notes"])
    for role, store in zip(treebanks, stores[0], strict=True):
        treebanks[role] = treebanks[role].without(store.refused)
        run.used(role, treebanks[role], store.unknown_words)

    splits = [dict(zip(treebanks, map(Split.of, treebanks.values(), own), strict=True)) for own in stores]
    study, *controls = (
        ProbeStudy(own["train"], own["test"], own.get("dev"), recipe == "published", direction, seed, source.device)
        for own in splits
    )
    arcs = study.train.arcs
    min_arcs = min_arcs or arcs.default_min_arcs()
    with run.timing("probes"):
        for each in description["signals"]:
            study.probe(each)
            for control in controls:
                study.control(control, each)
        study.baselines()
    if resilience or every_k:
        with run.timing("resilience"):
            study.resilience(signal, [arcs.relations[index] for index in arcs.frequent(min_arcs)], every_k=every_k)
    if study.unconverged:
        run.note(f"Training was still gaining at its last epoch on: {', '.join(dict.fromkeys(study.unconverged))}.")
    if recipe == "published":
        run.note("One epoch does not converge on a small treebank, and can understate a signal by several points.")

    settings = {
        "recipe": recipe,
        "untrained": untrained,
        "resilience": resilience or every_k,
        "every_k": every_k,
        "signal": signal,
        "direction": direction,
        "min_arcs": min_arcs,
        "limit": limit,
    }
    files = {f"trees/{name}.conllu": _as_conllu(treebanks["test"], found) for name, found in study.trees.items()}
    return run.finish(description, settings, study.tables, files=files)


def _as_conllu(treebank: Treebank, governors: np.ndarray) -> str:
    """The probes give no labels, so every arc but the root's is `dep`."""
    found = iter(governors.tolist())
    texts = []
    for tree in treebank.sentences:
        own = tuple(next(found) for _ in tree.words)
        texts.append(format_tree(replace(tree, governors=own, relations=tuple("dep" if g else "root" for g in own))))
    return "".join(texts)
