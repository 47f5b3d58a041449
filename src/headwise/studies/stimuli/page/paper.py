"""What the paper's tables need to know of a result's design."""

from copy import deepcopy

from headwise.paper.latex import worded
from headwise.paper.methods import Declared
from headwise.results.record import Record
from headwise.studies.stimuli.claims import has_empty_region
from headwise.studies.stimuli.conditions import conditions_of, labels_of


def completed(declared: Declared, record: Record) -> Declared:
    tables = {table.get("label", table["name"]): table for table in deepcopy(declared["tables"])}
    labels = labels_of(conditions_of(record, record.tables["design"]["suite"].iloc[0]))
    tables["region_means"]["columns"]["{} (bits)"]["words"] = {name: worded(label) for name, label in labels.items()}
    if (is_left_out := has_empty_region(record)).any():
        tables["significant"]["mask"] = ~is_left_out
        tables["significant"]["caption"] += " Effects in a region that is empty in a compared condition are left out."
        tables["effects"]["caption"] += " A region without words counts as 0 bits."
    return {**declared, "tables": list(tables.values())}
