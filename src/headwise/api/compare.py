"""`headwise compare`."""

from collections.abc import Iterable, Iterator, Sequence

import pandas as pd

from headwise.api.result import Result, load_result
from headwise.api.run import Run
from headwise.errors import FileError, HeadwiseError
from headwise.paths import StrPath, as_path
from headwise.progress import progress
from headwise.results import index
from headwise.results.folder import study_in
from headwise.stats.bootstrap import ENOUGH_SENTENCES
from headwise.studies.comparison import heads, pairing, runs
from headwise.studies.comparison.extract import Extract
from headwise.studies.comparison.headlines import EXTRACTS
from headwise.studies.syntax.views import check_view, choose_signal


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
    if out is not None and any(
        as_path(out).resolve() == as_path(x).resolve() for x in given if not isinstance(x, Result)
    ):
        raise HeadwiseError("--out is one of the results to compare, which would be lost. Choose another.")

    extracts: list[Extract] = []
    with run.timing("reading"), progress("Comparing", len(given), "results") as bar:
        for each in given:
            result = each if isinstance(each, Result) else load_result(each)
            study = extracts[0].run["study"] if extracts else result.study
            if result.study != study or study not in ("heads", *EXTRACTS):
                kinds = " and ".join(dict.fromkeys([study, result.study]))
                raise HeadwiseError(f"Results of {kinds} cannot be compared. Give results of one study on a corpus.")
            if study == "heads":
                signal = choose_signal(signal or result.run["settings"]["signal"], result.run["model"])
                direction = direction or result.run["settings"]["direction"]
                extracts.append(heads.extract(result, signal, direction, seed))
            elif signal or direction:
                raise HeadwiseError("--signal and --direction go with results of heads.")
            else:
                extracts.append(EXTRACTS[study](result))
            bar.update()
    with run.timing("comparing"):
        tables = _tables(run, extracts, seed)
    tables["runs"]["folder"] = ["" if isinstance(each, Result) else str(each) for each in given]
    name = ", ".join(tables["runs"]["model"].unique())
    return run.finish({"name": name}, {"study": study, "signal": signal, "direction": direction}, tables)


def _expand(item: Result | StrPath) -> Iterator[Result | StrPath]:
    if isinstance(item, Result) or not (folder := as_path(item)).is_dir() or (folder / "run.json").exists():
        yield item
    elif (cells := index.finished(folder)) is not None:
        yield from cells
    elif inside := [path for path in sorted(folder.glob("[!.]*")) if study_in(path) not in (None, "compare")]:
        yield from inside
    else:
        raise FileError(folder, None, "this is not a headwise result, and holds none", "Check the path.")


def _tables(run: Run, extracts: list[Extract], seed: int) -> dict[str, pd.DataFrame]:
    groups = pairing.corpus_groups(extracts)
    firsts = [(each.scored[0].name, at) for at, each in enumerate(extracts)]
    leaders = [(name, next(min(group) for group in groups[name] if at in group)) for name, at in firsts]
    described = runs.describe([each.run for each in extracts], [list(dict.fromkeys(leaders)).index(x) for x in leaders])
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
        tables["shared_heads"] = heads.shared_heads(_by_model(described, extracts))
    elif extracts[0].run["study"] == "layers":
        tables["task_order"] = order = stacked([each.table for each in extracts])
        reliable = order.assign(depth=order["depth"].where(order["reliable"]))
        tables["correlations"] = pairing.correlations(reliable, "task", ["depth"], "spearman")

    if any(len(own) > 1 for own in groups.values()) or described["corpus_number"].nunique() > 1:
        run.note(
            "Not all runs were scored on the same corpus, and raw scores on different corpora are not comparable: "
            "text, size and annotation all differ."
            + " Gains over the baseline take out only part of that."
            * ("gains" in tables)
        )
    if settings := runs.differing_settings([each.run for each in extracts]):
        run.note(f"The runs differ in {', '.join(settings)}.")
    if tables["differences"]["left_out"].any():
        run.note("Some runs lack a few sentences that others have. Differences are on those that both runs have.")
    if (tables["differences"]["count"] < ENOUGH_SENTENCES).any():
        run.note(f"The intervals are not to be trusted where under {ENOUGH_SENTENCES} sentences are paired.")
    notes = [(name, note) for name, each in zip(names, extracts, strict=True) for note in each.run["notes"]]
    return tables | {"run_notes": pd.DataFrame(notes, columns=["run", "note"])}


def _by_model(described: pd.DataFrame, extracts: list[Extract]) -> dict[str, dict[str, Extract]]:
    """The runs of each set of weights, one for each corpus."""
    models: dict[str, dict[str, Extract]] = {}
    for (model, revision, commit, *_), own in described.groupby(
        ["model", "revision", "commit", "layers", "heads"], sort=False
    ):
        name = " · ".join(filter(None, [model, revision]))
        name += f" · {commit[:7]}" * (name in models)
        models[name] = {own["run"][at]: extracts[at] for at in own.drop_duplicates("corpus_number").index}
    return models
