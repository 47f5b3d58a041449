"""The page of `headwise inspect`."""

from headwise.report.page import Content
from headwise.report.relations import select
from headwise.report.wording import counted, listing
from headwise.results.record import Record
from headwise.studies.inspect.page.maps import focus, wording_data

MAP_BYTES = 4_200_000
MOST_SMALL_MAPS = 400
"""Of a model with more heads, the overview shows one layer at a time."""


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
            f"{row.relation} (from its governor)" if row.direction == "from_governor" else row.relation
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
    layer, head = map(int, settings["head"].split("-"))
    layers = model["attention_layers"]
    many_heads = len(layers) * model["heads"] > MOST_SMALL_MAPS
    columns = ["signal", "layer", "head", "direction", "relation", "accuracy"]
    data = {
        "layers": layers,
        "heads": model["heads"],
        "head": settings["head"],
        "wordings": [
            wording_data(record, number, MAP_BYTES // len(numbers), layers.index(layer)) for number in numbers
        ],
        "focus": [focus(record, number) for number in numbers] if many_heads else None,
        "labels": record.tables["labels"][columns].values.tolist() if "labels" in record.tables else [],
    }
    lengths = record.tables["pieces"].groupby("wording")["position"].nunique()
    values = {
        "many_heads": many_heads,
        "undrawn": lengths[lengths > charts.MOST_WORDS],
        "most_words": charts.MOST_WORDS,
    }
    return Content(charts.figures(record, layer, head), values, data)
