"""A program written against a release keeps working: additions pass, and a removal or a rename fails."""

import json

import pytest

from tests.released import surface
from tests.released.runs import runs_with_every_table

RELEASED = json.loads(surface.FILE.read_text())
# The only defaults that have changed, to correct a result: a decoder cannot see most governors, so it takes `best`.
for name in "heads", "probe":
    RELEASED["names"][name]["direction"]["default"] = "None"
    RELEASED["commands"][f"headwise {name}"]["--direction"]["default"] = "None"
# A paragraph that is both trained and scored on inflates the score, so it is left out of training.
RELEASED["names"]["finetune_questions"]["drop_shared"]["default"] = "True"
RELEASED["commands"]["headwise finetune questions"]["--drop-shared"]["default"] = "True"


def breaks(released, now):
    """What a caller of the released arguments or flags would notice."""
    changed = [f"{name} was {was}, and is {now.get(name)}" for name, was in released.items() if now.get(name) != was]
    added = [name for name, entry in now.items() if name not in released and entry["default"] == "required"]
    return changed + [f"{name} is new and required" for name in added]


@pytest.mark.parametrize("section", ["names", "commands"])
def test_each_takes_what_it_took_with_the_same_defaults(section):
    now = getattr(surface, section)()
    assert set(RELEASED[section]) <= set(now)
    assert {name: found for name, was in RELEASED[section].items() if (found := breaks(was, now[name]))} == {}


def test_every_table_keeps_its_columns(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    now = {name: surface.tables(result) for name, result in runs_with_every_table()}
    lost = [
        (run, table, column)
        for run, tables in RELEASED["tables"].items()
        for table, columns in tables.items()
        for column in columns
        if column not in now[run].get(table, ())
    ]
    assert lost == []


def test_an_addition_passes_and_a_rename_or_another_default_or_place_does_not():
    released = surface.arguments(lambda model, text, *, seed=0: None)
    assert not breaks(released, surface.arguments(lambda model, text, *, new=None, seed=0: None))
    for changed in (
        lambda model, text, *, random_seed=0: None,
        lambda model, text, *, seed=1: None,
        lambda text, model, *, seed=0: None,
        lambda model, text, *, new, seed=0: None,
    ):
        assert breaks(released, surface.arguments(changed))
