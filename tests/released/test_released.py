"""A program that follows the manual of release 0.2 keeps working: additions pass, and a removal or a rename fails."""

import json

import pytest

import headwise
from tests import pairs, squad
from tests.released import surface
from tests.released.runs import runs_with_every_table

RELEASED = json.loads(surface.FILE.read_text())
# The defaults that have changed, each with its upgrade step in the changelog.
for entries in (*RELEASED["names"].values(), *RELEASED["commands"].values()):
    for name in entries.keys() & {"normalize", "--normalize", "--normalise", "drop_shared", "--drop-shared"}:
        entries[name]["default"] = "True"
RELEASED["commands"]["headwise judge"]["--scoring"]["default"] = "'auto'"
for name in "judge", "tracker":
    RELEASED["names"][name]["scoring"]["default"] = "'auto'"


def breaks(released, now):
    """What a caller of the released arguments or flags would notice."""
    changed = []
    for name, was in released.items():
        # What was required may gain a default, since every caller gives it.
        only_gained_a_default = name in now and now[name] | {"default": "required"} == was
        if now.get(name) != was and not only_gained_a_default:
            changed.append(f"{name} was {was}, and is {now.get(name)}")
    added = [name for name, entry in now.items() if name not in released and entry["default"] == "required"]
    return changed + [f"{name} is new and required" for name in added]


@pytest.mark.parametrize("section", ["names", "commands"])
def test_each_takes_what_it_took_with_the_same_defaults(section):
    now = getattr(surface, section)()
    assert set(RELEASED[section]) <= set(now)
    assert {name: found for name, was in RELEASED[section].items() if (found := breaks(was, now[name]))} == {}


@pytest.mark.full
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


def test_records_and_a_check_have_the_members_that_the_manual_uses(english, model_folder, tmp_path):
    scored = headwise.load_pairs(pairs.write(tmp_path / "pairs.tsv", pairs.rows(4)))
    asked = headwise.load_questions(squad.write(tmp_path / "q.json", squad.planted(2, 0)))
    shown = [
        (english, "sentences skipped sample"),
        (english.sentences[0], "words governors relations"),
        (scored.sentences[0], "first second score"),
        (asked.sentences[0], "question context answers"),
        (headwise.check(model_folder, "A cat sat."), "findings studies worst_words tokenization"),
    ]
    assert [name for value, names in shown for name in names.split() if not hasattr(value, name)] == []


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
