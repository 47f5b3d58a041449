"""The page of `headwise ablate`."""

from headwise.report.page import Content
from headwise.report.relations import MOST_SHOWN
from headwise.report.wording import shown_of
from headwise.results.record import Record
from headwise.studies.ablate.page.findings import best_heads, judged_contrasts
from headwise.studies.ablate.page.findings import findings as findings


def content(record: Record) -> Content:
    from headwise.studies.ablate.page.charts import curve

    curves, settings = record.tables["ablation"], record.run["settings"]
    names = settings["relations"][:MOST_SHOWN]
    last = judged_contrasts(record).query(f"removed == {settings['removed'][-1]}").set_index("relation")
    shown = curves[curves["relation"].isin(names)]
    domain = [min(0, shown[["low", "other_loss_change"]].min().min()), shown[["high", "other_loss_change"]].max().max()]
    figures = {
        "overall": [curve(curves, "all", settings["removed"], None, legend=True).properties(width=380, height=240)],
        "curves": [curve(curves, name, settings["removed"], domain, legend=False) for name in names],
    }
    left_out = {"curves": shown_of(len(names), len(settings["relations"]), "relations", "ablation")}
    return Content(figures, {"last": last.loc[["all", *names]], "heads": best_heads(record), "left_out": left_out}, {})
