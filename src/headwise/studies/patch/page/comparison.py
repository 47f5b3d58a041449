"""What the page of `compare` adds for results of `patch`."""

from collections.abc import Iterator
from pathlib import Path

from headwise.report.findings import Finding
from headwise.report.page import Content
from headwise.report.wording import fixed, listing
from headwise.runs.comparison_view import ComparedRuns
from headwise.stats.head_overlap import STRONGEST, strongest_heads

_MOST_PAIRS = 60


def content(compared: ComparedRuns) -> Content:
    from headwise.studies.patch.page.comparison_charts import figures, left_out

    drawn = figures(compared)
    values = {
        "has_own_picture": compared.study_answers and "head_maps" in drawn,
        "overlap": compared.tables["head_overlap"],
        "most_pairs": _MOST_PAIRS,
        "strongest": STRONGEST,
        "left_out": left_out(compared),
    }
    return Content(drawn, values, {}, Path(__file__).with_name("comparison.html.j2"))


def findings(compared: ComparedRuns) -> Iterator[Finding]:
    pairs = compared.tables["head_overlap"]
    if not len(pairs):
        return
    chance, r = fixed(pairs["by_chance"].mean()), fixed(pairs["correlation"].mean(), 2)
    if len(pairs) == 1:
        runs = "two runs" if len(compared.runs) == 2 else "two runs of one model"
        shared, names = f"The {runs} have {pairs['shared'].item() or 'none'}", pairs["heads"].item().split()
        correlation = f"The estimated effects of all heads correlate at r = {r} between the two runs."
    else:
        shared, names = f"On average, two runs of one model have {fixed(pairs['shared'].mean())}", []
        correlation = (
            f"On average, the estimated effects of all heads correlate at r = {r} between two runs of one model."
        )
    against = f"where random heads of the same layers would share {chance}"
    yield Finding(f"{shared} of their {_strongest(compared)} in common, {against}.", "overlap")
    is_minor = not compared.study_answers
    if names:
        heads = "heads are" if names[1:] else "head is"
        yield Finding(f"The shared {heads} {listing(names, STRONGEST)} (layer and head).", "overlap", minor=is_minor)
    if pairs["correlation"].notna().any():
        yield Finding(correlation, "overlap", minor=is_minor)


def _strongest(compared: ComparedRuns) -> str:
    """A run has fewer if fewer heads have a positive effect."""
    by_run = compared.tables["head_estimates"].groupby("run")["estimate"]
    if any(len(strongest_heads(estimates.to_numpy())) < STRONGEST for _, estimates in by_run):
        return f"strongest heads (at most {STRONGEST} each)"
    return f"{STRONGEST} strongest heads"
