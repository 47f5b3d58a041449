"""`headwise compare`."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import pandas as pd

from headwise.api.result import Result, load_result
from headwise.api.run import Run
from headwise.errors import FileError, HeadwiseError
from headwise.paths import StrPath, as_path
from headwise.progress import progress
from headwise.results import index
from headwise.results.folder import study_in, verified_run
from headwise.studies.comparison import heads, pairing, runs
from headwise.studies.comparison.caveats import caveats
from headwise.studies.comparison.extract import Extract
from headwise.studies.comparison.headlines import EXTRACTS, ablation
from headwise.studies.syntax.views import check_view, choose_signal

_MOST_OVERLAP = 0.1


def compare(
    results: Sequence[Result | StrPath] | StrPath,
    *,
    signal: str | None = None,
    direction: str | None = None,
    seed: int = 0,
    out: StrPath | None = None,
) -> Result:
    """How do models, languages and checkpoints differ?

    Args:
        results: two or more of one study, or their folders. A sweep's folder stands for its finished cells, and any
            other folder for the results in it.
        signal, direction: the view in which results of `heads` are compared. By default the first result's.
        out: a folder to save the comparison in.
    """
    run = Run("compare", out, seed)
    check_view(signal, direction or "to_governor")
    items = results if isinstance(results, Iterable) and not isinstance(results, str) else [results]
    given = [each for item in items for each in _expand(item)]
    if len(given) < 2:
        raise HeadwiseError(f"A comparison needs at least two results, and there are {len(given)}.")
    run.spare(*given)

    made = [each.run if isinstance(each, Result) else verified_run(as_path(each)) for each in given]
    extract, settings = _extractor(run, made, signal, direction, seed)
    extracts = []
    with run.timing("reading"), progress("Comparing", len(given), "results") as bar:
        for each in given:
            extracts.append(extract(each if isinstance(each, Result) else load_result(each)))
            bar.update()
    with run.timing("comparing"):
        tables = _tables(run, extracts, seed)
    tables["runs"]["folder"] = ["" if isinstance(each, Result) else str(each) for each in given]
    name = ", ".join(tables["runs"]["model"].unique())
    return run.finish({"name": name}, settings, tables)


def _expand(item: Result | StrPath) -> Iterator[Result | StrPath]:
    if isinstance(item, Result) or not (folder := as_path(item)).is_dir() or (folder / "run.json").exists():
        yield item
    elif (cells := index.finished(folder)) is not None:
        yield from cells
    elif inside := [path for path in sorted(folder.glob("[!.]*")) if study_in(path) not in (None, "compare")]:
        yield from inside
    else:
        raise FileError(folder, None, "this is not a headwise result, and holds none", "Check the path.")


def _extractor(
    run: Run, made: Sequence[Mapping[str, Any]], signal: str | None, direction: str | None, seed: int
) -> tuple[Callable[[Result], Extract], dict[str, Any]]:
    """What to take from each result, so that all give the same thing."""
    study, *others = dict.fromkeys(each["study"] for each in made)
    if others or study not in ("heads", "ablate", *EXTRACTS):
        kinds = " and ".join([study, *others])
        raise HeadwiseError(f"Results of {kinds} cannot be compared. Give results of one study on a corpus.")
    own, settings = [each["settings"] for each in made], {"study": study, "signal": None, "direction": None}
    if study == "heads":
        shared = all(own[0]["signal"] in each["model"]["signals"] for each in made)
        view: dict = {
            "signal": signal or (own[0]["signal"] if shared else "attention"),
            "direction": direction or own[0]["direction"],
        }
        for each in made:
            choose_signal(view["signal"], each["model"])
        if any(
            not asked and each[name] != view[name]
            for each in own
            for name, asked in zip(view, (signal, direction), strict=True)
        ):
            run.note(
                f"All runs are read by {view['signal']}, {view['direction']}, though some were made in another view."
            )
        return partial(heads.extract, **view, seed=seed), settings | view
    if signal or direction:
        raise HeadwiseError("--signal and --direction go with results of heads.")
    if study != "ablate":
        return EXTRACTS[study], settings
    if not (most := max(set.intersection(*(set(each["removed"]) for each in own)))):
        raise HeadwiseError("The results share no number of heads switched off. Run them with the same --removed.")
    return partial(ablation, most=most), settings


def _tables(run: Run, extracts: list[Extract], seed: int) -> dict[str, pd.DataFrame]:
    groups = pairing.corpus_groups(extracts)
    described = runs.describe([each.run for each in extracts], pairing.corpus_numbers(groups, len(extracts)))
    names = list(described["run"])

    def stacked(own: Sequence[pd.DataFrame | None]) -> pd.DataFrame:
        return pd.concat(dict(zip(names, own, strict=True)), names=["run"]).reset_index("run")

    tables = {"runs": described, "headlines": stacked([each.headlines for each in extracts])}
    tables["differences"] = pairing.differences(groups, names, seed)
    tables["curves"] = runs.curves(described, tables["headlines"])
    if extracts[0].run["study"] == "heads":
        tables["gains"] = gains = stacked([each.table for each in extracts])
        tables["correlations"] = pairing.correlations(gains, "relation", ["held_out_accuracy", "gain"], "pearson")
        tables["depths"] = heads.depths(gains)
        tables["shared_heads"] = heads.shared_heads(_by_model(run, described, extracts))
    elif extracts[0].run["study"] == "layers":
        tables["task_order"] = order = stacked([each.table for each in extracts])
        reliable = order.assign(depth=order["depth"].where(order["reliable"]))
        tables["correlations"] = pairing.correlations(reliable, "task", ["depth"], "spearman")

    run.note(*caveats([each.run for each in extracts], described, tables["differences"]))
    notes = [(name, note) for name, each in zip(names, extracts, strict=True) for note in each.run["notes"]]
    return tables | {"run_notes": pd.DataFrame(notes, columns=["run", "note"])}


def _by_model(run: Run, described: pd.DataFrame, extracts: list[Extract]) -> dict[str, dict[str, Extract]]:
    """The runs of each set of weights, on corpora that share no sentences to speak of."""
    models: dict[str, dict[str, Extract]] = {}
    for weights, own in described.groupby("weights", sort=False):
        name = " · ".join(filter(None, own[["model", "revision"]].iloc[0]))
        name += f" · {weights[:6]}" * (name in models)
        models[name], seen = {}, set[str]()
        for at in own.drop_duplicates("corpus_number").index:
            sentences = extracts[at].scored[0].rows.keys()
            if len(seen.intersection(sentences)) > _MOST_OVERLAP * min(len(sentences), len(seen)):
                run.note(
                    f"{own['run'][at]} shares sentences with another corpus, so it is left out of the shared heads."
                )
                continue
            models[name][own["run"][at]] = extracts[at]
            seen.update(sentences)
    return models
