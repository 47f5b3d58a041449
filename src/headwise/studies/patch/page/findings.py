"""What the tables of `headwise patch` say, in sentences."""

from collections.abc import Iterator

import pandas as pd

from headwise.report.wording import counted, estimate, fixed, layer_list, listing, percent, signed
from headwise.results.record import Record
from headwise.stats import ENOUGH_ITEMS, ENOUGH_SENTENCES
from headwise.stats.verdicts import CLEAR, Verdict
from headwise.studies.patch.page.results import CONTROLS, PREVIOUS_WORD, PatchResults, against, controls_of, is_used
from headwise.studies.patch.plan import BEST

_TRUSTED = 0.9
"""The correlation from which the estimates can stand for exact effects."""
_THAN = {
    Verdict.ABOVE: "clearly more than",
    Verdict.BELOW: "clearly less than",
    Verdict.UNCLEAR: "not clearly different from",
}
_USES = {
    Verdict.ABOVE: "The model uses the heads that attend to the {}.",
    Verdict.BELOW: "The heads that attend to the {} carry little more of the behaviour than a control does, if any.",
    Verdict.UNCLEAR: "This run does not show whether the model uses the heads that attend to the {}.",
    Verdict.NONE: "There are too few items to say whether the model uses the heads that attend to the {}.",
}


def findings(record: Record) -> list[str]:
    if not record.tables["gap"]["told_apart"].item():
        return [f"{why_not_traced(record)} {_logit_differences(record)}"]
    results = PatchResults(record)
    topics = _attends, _named, _sufficiency, _connections, _where, _trust
    return [_strongest(results), _logit_differences(record), *(text for topic in topics for text in topic(results))]


def why_not_traced(record: Record) -> str:
    gap, items = record.tables["gap"].iloc[0], record.tables["contrasts"]
    if feature := record.run["settings"]["feature"]:
        means = items.groupby("value")["measure"].mean()
        if gap["sentences"] < ENOUGH_SENTENCES:
            counts = listing(f"{n:,} with {feature}={value}" for value, n in items.groupby("value").size().items())
            cause = f"There are too few items ({counts}) to show that the model prefers the right verb form"
        elif (means > 0).all():
            cause = "The model's preference for the right verb form is too weak or too uneven to be traced"
        else:
            cause = f"The model does not prefer the right verb form where the subject has {feature}={means.idxmin()}"
        return f"{cause}, so no head is ranked."
    text = "This run does not show that the model tells the two contexts apart, so no head is ranked."
    if gap["verdict"] == Verdict.NONE:
        text += " With so few contrasts, every gap would have to have the same sign. Run it on more."
    return text


def _logit_differences(record: Record) -> str:
    gap, items = record.tables["gap"].iloc[0], record.tables["contrasts"]
    if feature := record.run["settings"]["feature"]:
        values = listing(f"{count:,} with {feature}={value}" for value, count in items.groupby("value").size().items())
        return (
            f"The model prefers the right verb form in {int((items['measure'] > 0).sum()):,} of "
            f"{counted(len(items), 'item')} ({values}). The mean logit difference is "
            f"{estimate(gap['gap'] / 2, gap['low'] / 2, gap['high'] / 2, 2)}."
        )
    if conditions_of(record):
        return _in_stimuli(record)
    name = "logit difference" if items["other_answer"].any() else "answer's log-probability"
    text = (
        f"The {name} is {signed(gap['measure'], 2)} in the context and {signed(gap['other_measure'], 2)} in the "
        f"other context: a gap of {estimate(gap['gap'], gap['low'], gap['high'], 2)} over "
        f"{counted(gap['count'], 'contrast')}."
    )
    if gap["told_apart"] and gap["gap"] < 0:
        text += " The model tells the contexts apart the wrong way round, so the effects are shares of that mistake."
    return text


def conditions_of(record: Record) -> list[str]:
    """Of the context and of the other context, as the user named them. Empty unless the contrasts are from stimuli."""
    named = record.run["settings"]["conditions"] or []
    return (named.split(",") if isinstance(named, str) else list(map(str, named)))[:2]


def _in_stimuli(record: Record) -> str:
    gap, items, settings = record.tables["gap"].iloc[0], record.tables["contrasts"], record.run["settings"]
    (first, second), example = conditions_of(record), items.iloc[0]
    name, which = f"log-probability of the region “{settings['region']}”", ""
    if example["other_answer"]:
        ours, theirs = map(listing, settings["answers_from"])
        name = f"logit difference at the region “{settings['region']}”"
        which = (
            f" It sets the region's form in {ours} against that in {theirs}, such as “{example['answer']}” against "
            f"“{example['other_answer']}”."
        )
    return (
        f"The {name} is {signed(gap['measure'], 2)} with {first} and {signed(gap['other_measure'], 2)} with {second}."
        f"{which} The gap is {estimate(gap['gap'], gap['low'], gap['high'], 2)} nats over the "
        f"{counted(gap['count'], 'scored contrast')}, and {fixed(items['gap'].mean(), 2)} over all {len(items):,}."
    )


def _share(row: pd.Series) -> str:
    return estimate(100 * row["effect"], 100 * row["low"], 100 * row["high"], 0, percent)


def _in_percent(share: float) -> str:
    return percent(100 * share, 0)


def _whole(results: PatchResults) -> str:
    """What an effect is a share of."""
    return "a full reversal of the model's choice" if results.feature else "the gap"


def _strongest(results: PatchResults) -> str:
    def named(rows: pd.DataFrame) -> str:
        return listing(f"{row.name} ({_in_percent(row.effect)})" for row in rows[:5].itertuples())

    heads = results.exact
    if (heads["verdict"] == Verdict.NONE).all():
        needed = ENOUGH_ITEMS if "p" in heads else ENOUGH_SENTENCES
        return (
            f"The largest effects, as shares of {_whole(results)}, are those of {named(heads)}. A verdict needs "
            f"{needed} independent, scored items that differ in their effects."
        )
    above, below = (heads[heads["verdict"] == verdict] for verdict in CLEAR)
    what = f"the subject's {results.feature.lower()} to the verb" if results.feature else "the cue to the answer"
    if compared := conditions_of(results.record):
        region = results.record.run["settings"]["region"]
        what = f"the difference between {' and '.join(compared)} to the region “{region}”"
    text = f"Of {counted(len(heads), 'head')} patched one at a time, "
    text += f"{len(above) or 'none'} clearly {'carry' if len(above) > 1 else 'carries'} {what}."
    if len(above):
        text += f" As a share of {_whole(results)}, the effect is largest for {named(above)}."
    if len(below) == 1:
        text += f" Head {named(below)} clearly works against it."
    elif len(below):
        text += f" {len(below)} heads clearly work against it, most of all {named(below[:3])}."
    return text


def _attends(results: PatchResults) -> Iterator[str]:
    if reason := why_no_attending(results):
        yield reason
    elif (row := results.attending) is not None:
        if results.ranking == "answer":
            ranked = f"with most attention from the answer's position to the {results.cue}"
        else:
            ranked = f"with the best accuracy on {results.attention['relation']} from the governor to its dependent"
        shared = len(set(row["heads"].split()) & set(results.best["heads"].split()))
        answer = _USES[is_used(row)].format(results.cue)
        if is_used(row) == Verdict.ABOVE and against(row, "previous_word") != Verdict.ABOVE:
            answer = f"{answer[:-1]}, but not clearly more than those that attend to the previous word."
        yield (
            f"{answer} On items whose {results.cue} is not beside the answer, "
            f"patching the {counted(row['count'], 'head')} {ranked} gives {_share(row)} of {_whole(results)}. "
            f"{_against_controls(row)} All heads together give {_in_percent(row['all'])}. The {results.best['count']} "
            f"heads with the highest effect give {_in_percent(row['best'])}, and include {shared} of these."
        )


def why_no_attending(results: PatchResults) -> str:
    """Empty if the attending heads can be compared with others."""
    if not results.ranking:
        return ""
    if len(results.heads) <= BEST:
        return f"The model has only {len(results.heads)} heads, too few to compare the {BEST} that attend with others."
    if "attention" not in results.heads:
        return (
            "No heads are ranked by their attention to the cue, since too few contrasts have a word between the cue "
            "and the answer. Beside the answer, any head that looks at the neighbouring word would find the cue."
        )
    if results.attending is None:
        return f"From the answer's position, no head attends to the {results.cue} much more than to other words."
    if "random" not in controls_of(results.attending):
        return (
            f"The model has only {len(results.heads)} heads, too few to compare those that attend to the {results.cue} "
            "with as many others."
        )
    return ""


def _against_controls(row: pd.Series) -> str:
    names = CONTROLS | {"previous_word": PREVIOUS_WORD}
    # Heads that attend both ways are worth naming only if they carry something.
    shown = [name for name in (*controls_of(row), "previous_word") if name != "also_previous" or round(row[name], 2)]
    given = listing(f"{_in_percent(row[name])} for {names[name]}" for name in shown)
    return f"The controls give {given}."


def _named(results: PatchResults) -> Iterator[str]:
    if (row := results.named) is not None:
        yield (
            f"Patching {listing(row['heads'].split(), 10)}, as named, gives {_share(row)} of {_whole(results)}, "
            f"{_against_random(row)}."
        )


def _against_random(row: pd.Series) -> str:
    if "random" not in controls_of(row):
        return "with too few other heads left for a random control"
    return (
        f"{_THAN.get(row['over_random_verdict'], 'against')} the {_in_percent(row['random'])} of {CONTROLS['random']}"
    )


def _sufficiency(results: PatchResults) -> Iterator[str]:
    best = results.best
    if best["count"] == len(results.heads):
        yield f"Together, all {best['count']} heads of the model give {_share(best)} of {_whole(results)}."
        return
    text = (
        f"Together, the best {best['count']} heads give {_share(best)} of {_whole(results)}, {_against_random(best)}."
    )
    if results.all is not None and results.attending is None:
        text += f" All heads together give {_in_percent(results.all['effect'])}."
    yield text


def _connections(results: PatchResults) -> Iterator[str]:
    tested = results.connections[results.connections["verdict"] != Verdict.NONE]
    clear = tested[tested["verdict"].isin(CLEAR)]
    largest = listing(f"{row.start} through {row.end} ({_in_percent(row.effect)})" for row in clear[:3].itertuples())
    if len(tested):
        text = f"Of {counted(len(tested), 'connection')} among the strongest heads, {len(clear) or 'none'} "
        text += f"{'have' if len(clear) > 1 else 'has'} a clear effect."
        yield f"{text} It is largest for {largest}." if largest else text


def _where(results: PatchResults) -> Iterator[str]:
    effects = results.layers.pivot(index="layer", columns="part", values="effect")
    later = results.layers.query("part == 'answer' and verdict == 'above'")["layer"]
    later = [layer for layer in later if "cue" in effects and effects.at[layer, "answer"] > effects.at[layer, "cue"]]
    if later:
        what = f"The subject's {results.feature.lower()}" if results.feature else "The cue"
        yield (
            f"{what} moves to the answer's position in layer {later[0]} of {results.record.run['model']['layers']}. "
            f"That is the first layer whose state has a larger effect there than at the {results.cue}."
        )
    blocks = results.layers.query("part == 'feed_forward' and verdict == 'above'")
    if len(blocks):
        top = blocks.loc[blocks["effect"].idxmax()]
        yield (
            f"The feed-forward block has a clear effect in {layer_list(blocks['layer'])}. "
            f"The largest is {_share(top)}, in layer {top['layer']}."
        )


def _trust(results: PatchResults) -> Iterator[str]:
    if not pd.isna(results.correlation):
        text = (
            "Over the heads that were patched, the estimate and the exact effect correlate at r = "
            f"{fixed(results.correlation, 2)}."
        )
        if results.correlation < _TRUSTED and len(results.exact) < len(results.heads):
            text += " So the estimates may have missed a strong head: run again with --exact."
        yield text
