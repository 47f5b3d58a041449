"""Stimuli from a linguist's own table, and from SyntaxGym's suites."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import combinations, islice
from pathlib import Path
from typing import Literal

from headwise.corpora.cleaning import Cleaning
from headwise.corpora.corpus import Skipped
from headwise.corpora.io.frames import PARQUET, WORKBOOK, has_suffix
from headwise.corpora.io.headers import plain_title
from headwise.corpora.io.origin import CorpusSource, Origin, find_origin
from headwise.corpora.io.tables import read_tables
from headwise.corpora.stimuli.columns import Choices, StimulusLayout, find_layout
from headwise.corpora.stimuli.design import whole_items
from headwise.corpora.stimuli.drafts import Draft, cleaned
from headwise.corpora.stimuli.formulas import parse_prediction
from headwise.corpora.stimuli.rows import split_levels, table_drafts
from headwise.corpora.stimuli.stimulus import Stimuli, Stimulus, Suite, suites_of
from headwise.corpora.stimuli.syntaxgym import is_suite, suite_drafts
from headwise.errors import FileError, HeadwiseError, counted, quote, require_at_least, require_choice

JoinChoice = Literal["auto", "written", "spaces", "none"]


def load_stimuli(
    path: CorpusSource,
    *,
    factors: Sequence[str] | None = None,
    split_condition: Sequence[str] | None = None,
    regions: Sequence[str] | None = None,
    item: str | None = None,
    text: str | None = None,
    position: str | None = None,
    count_from: int | None = None,
    join: JoinChoice = "auto",
    encoding: str | None = None,
    skip_invalid: bool = False,
    limit: int | None = None,
    normalize: bool = True,
) -> Stimuli:
    """Read and check the stimuli of experiments: one record for each item in each condition.

    A table has a column for each region, a row for each region, sentences with `|` between their regions, or sentences
    with the position of their critical word.

    Args:
        path: a CSV, TSV, JSONL, Parquet or Excel file, a SyntaxGym suite in JSON, a folder, a glob pattern, a name
            (`syntaxgym:`), or a list of them; or a pandas frame, or a list of dictionaries. Each file is one suite,
            unless it has a column `suite`.
        factors: the columns whose values make up a row's condition. By default, the column `condition`.
        split_condition: names for the factors, where a condition's name is their levels joined by `_`.
        regions: the regions' columns, in order. For sentences with `|` or a position, names for their regions.
        item: the column of the items, if it is not called `item`.
        text: the column of the sentences or, with a row for each region, of the regions' words.
        position: the column that gives the critical word's position.
        count_from: whether that counts words from 0 or, by default, from 1.
        join: `written` puts a space between two regions, but not before punctuation or in a script without spaces.
            `spaces` always puts one, and `none` never does. `auto` is `spaces` for SyntaxGym's files, as in their
            published scores, and otherwise `written`.
        skip_invalid: leave out the items that have a fault, in all their conditions.
        limit: read only the first so many items of each suite.

    The other arguments are those of `load_treebank`.
    """
    require_at_least("limit", limit, 1)
    require_choice("join", join, ("auto", "written", "spaces", "none"))
    if count_from not in (None, 0, 1):
        raise HeadwiseError(f"count_from must be 0 or 1, not {count_from!r}.")
    names = _names("factors", factors), _names("split_condition", split_condition), _names("regions", regions)
    choices = Choices(*names, item, text, position, count_from)
    origin = find_origin(path, Stimulus, (".csv", ".tsv", ".json", ".jsonl", *WORKBOOK), (".txt", *PARQUET))
    if origin.records:
        return first_items(origin.gather(origin.records, skip_invalid=skip_invalid, limit=None, normalize=False), limit)

    layouts: list[StimulusLayout] = []
    suites: dict[str, dict[str, list[Draft]]] = {}
    for file in origin.files:
        drafts = _drafts(replace(origin, files=[file]), choices, join, encoding, layouts)
        renamed = {name: _unused_name(name, file, suites) for name in dict.fromkeys(draft.suite for draft in drafts)}
        for draft in drafts:
            name = renamed[draft.suite]
            suites.setdefault(name, {}).setdefault(draft.item, []).append(replace(draft, suite=name))

    cleaning = Cleaning(normalize)
    records: list[Stimulus | Skipped] = []
    for items in suites.values():
        first = islice(items.items(), limit)
        records += whole_items({name: cleaned(drafts, cleaning) if normalize else drafts for name, drafts in first})
    stimuli = origin.gather(records, skip_invalid=skip_invalid, limit=None, unit="item", normalize=False)
    is_cut = limit is not None and any(len(items) > limit for items in suites.values())
    columns = {role: title for layout in layouts for role, title in layout.columns.items()}
    stimuli = replace(stimuli, limit=limit if is_cut else None, columns=columns)
    stimuli = replace(stimuli, normalized=normalize, cleaned=cleaning.counts)
    notes = [*cleaning.notes(stimuli.name), *(note for found in layouts for note in found.layout.notes)]
    for suite in suites_of(stimuli):
        _check_predictions(suite)
        notes += _identical_conditions(suite)
    return stimuli.noting(*notes)


def first_items(stimuli: Stimuli, limit: int | None) -> Stimuli:
    """Of each suite, in all their conditions."""
    kept = {(suite.name, item) for suite in suites_of(stimuli) for item in islice(suite.items, limit)}
    sentences = tuple(stimulus for stimulus in stimuli.sentences if (stimulus.suite, stimulus.item) in kept)
    return stimuli if len(sentences) == len(stimuli) else replace(stimuli, sentences=sentences, limit=limit)


def require_factors(stimuli: Stimuli, factors: Sequence[str] | None) -> None:
    """Stimuli that are read already cannot be given other factors."""
    own = {plain_title(factor) for stimulus in stimuli.sentences for factor in stimulus.levels}
    for factor in _names("factors", factors):
        if plain_title(factor) not in own and factor != "condition":
            raise HeadwiseError(f"{stimuli.name} was read without the factor {quote(factor)}. Give it to load_stimuli.")


def _names(argument: str, given: Sequence[str] | None) -> list[str]:
    names = [str(name).strip() for name in ([given] if isinstance(given, str) else given or ())]
    if not all(names) or len(set(names)) < len(names):
        raise HeadwiseError(f"{argument} needs different names, none of them empty, not {quote(','.join(names), 80)}.")
    return names


def _drafts(
    origin: Origin, choices: Choices, join: JoinChoice, encoding: str | None, layouts: list[StimulusLayout]
) -> list[Draft]:
    """Of one file or frame. A table's layout is added to `layouts`."""
    file = origin.files[0]
    name = Path(file.name.removesuffix(".gz")).stem
    if origin.frame is None and not has_suffix(file, (*WORKBOOK, *PARQUET)) and is_suite(file, encoding):
        if set(choices.factors) - {"condition"}:
            way_out = "If the conditions' names are levels joined by _, name the factors with --split-condition A,B."
            raise FileError(file, None, "a SyntaxGym suite has no columns for --factor to name", way_out)
        drafts = suite_drafts(file, name, encoding, "spaces" if join == "auto" else join)
        return [_with_split_condition(draft, choices.split_condition) for draft in drafts]
    drafts = []
    for table in read_tables(origin, encoding, choices.is_header):
        if table.rows:
            layouts.append(found := find_layout(table, choices))
            usual: Literal["spaces", "written"] = "spaces" if found.is_syntaxgym else "written"
            drafts += table_drafts(table, found, name, choices, usual if join == "auto" else join)
    return drafts


def _with_split_condition(draft: Draft, factors: Sequence[str]) -> Draft:
    if not factors:
        return draft
    levels = split_levels(draft.condition, factors)
    fault = f"the name {quote(draft.condition)} is not {counted(len(factors), 'level')} joined by _"
    return replace(draft, levels=levels, fault="" if all(levels.values()) else fault)


def _unused_name(name: str, file: Path, taken: Collection[str]) -> str:
    """Two files are two suites, also if they have one name."""
    candidates = name, f"{name} ({file.parent.name}/{file.name})", f"{name} ({len(taken) + 1})"
    return next(candidate for candidate in candidates if candidate not in taken)


def _check_predictions(suite: Suite) -> None:
    for prediction in suite.predictions:
        try:
            parse_prediction(prediction, suite)
        except HeadwiseError as error:
            raise FileError(suite.stimuli[0].path, None, "a prediction is faulty", str(error)) from error


def _identical_conditions(suite: Suite) -> Iterator[str]:
    """A row that was copied and not edited."""
    twins = [
        (item, first, second)
        for item, versions in suite.items.items()
        for first, second in combinations(versions, 2)
        if versions[first].text == versions[second].text
    ]
    if twins:
        item, first, second = map(quote, twins[0])
        count = counted(len({item for item, _, _ in twins}), "item")
        yield f"In {count} of {suite.name}, two conditions have the same sentence: {first} and {second} in item {item}."
