"""The page of `headwise inspect`."""

from headwise.report.page import Content
from headwise.report.relations import select
from headwise.report.wording import counted, listing
from headwise.results.head_layers import attention_layers
from headwise.results.record import Record
from headwise.studies.inspect.page.maps import wording_data

MAP_BYTES = 4_200_000


def findings(record: Record) -> list[str]:
    settings, found = record.run["settings"], []
    layer, head = map(int, settings["head"].split("-"))
    view = {"signal": settings["signal"], "layer": layer, "head": head}
    for number, pieces in record.tables["pieces"].groupby("wording"):
        words = pieces[pieces["segment"] > 0]
        name = "The text" if len(settings["wordings"]) == 1 else f"Wording {number}"
        text = f"{name} has {counted(words['position'].nunique(), 'word')} in {counted(len(words), 'piece')}."
        strongest = select(record.tables["arcs"], wording=number, **view).query("predicted > 0").nlargest(3, "share")
        if arcs := listing(f"{r.word} → {r.predicted_word} ({r.share:.0f}%)" for r in strongest.itertuples()):
            text += f" The strongest arcs of head {settings['head']}, by {settings['signal']}, are {arcs}."
        found.append(text)
    if "labels" in record.tables:
        relations = [
            row.relation + " (from its governor)" * (row.direction == "from_governor")
            for row in select(record.tables["labels"], **view).itertuples()
        ]
        found.append(
            f"On {settings['labels_from']}, head {settings['head']} finds {listing(relations, 10) or 'no relation'}."
        )
    return found


def content(record: Record) -> Content:
    from headwise.studies.inspect.page import charts

    settings, model = record.run["settings"], record.run["model"]
    numbers = range(1, len(settings["wordings"]) + 1)
    wordings = [wording_data(record, number, MAP_BYTES // len(numbers)) for number in numbers]
    layer, head = map(int, settings["head"].split("-"))
    labels = record.tables["labels"].round(1).values.tolist() if "labels" in record.tables else []
    data = {
        "layers": attention_layers(model),
        "heads": model["heads"],
        "head": attention_layers(model).index(layer) * model["heads"] + head - 1,
        "signal": settings["signal"],
        "wordings": wordings,
        "labels": labels,
    }
    return Content(charts.figures(record, layer, head), {}, data)
