"""What the tables of `headwise features` say, in sentences."""

from collections.abc import Iterable, Iterator

import pandas as pd

from headwise.report.findings import Finding
from headwise.report.wording import fixed, listing, percent
from headwise.results.record import Record
from headwise.stats.verdicts import Verdict
from headwise.studies.features.page.results import WORDS, FeatureResults, above, tested

_ENCODED = {
    Verdict.ABOVE: "{be} encoded",
    Verdict.BELOW: "{be} not linearly encoded",
    Verdict.UNCLEAR: "{be} not clearly encoded",
    Verdict.NONE: "could not be tested for encoding",
}
_USED = {
    Verdict.ABOVE: "the model uses {it} for agreement",
    Verdict.BELOW: "steering shows no use of {it}",
    Verdict.UNCLEAR: "it is unclear whether the model uses {it}",
    Verdict.NONE: "{its} use could not be tested",
}


def findings(record: Record) -> list[Finding]:
    results = FeatureResults(record)
    answer = _of_one_treebank(results) if len(results.treebanks) == 1 else _of_several_treebanks(results)
    topics = _steering, _why_untested, _encoding, _transfer, _handover, _erasure
    section = "steered-layers" if len(results.steered) else "encoded"
    return [Finding(answer, section), *(finding for topic in topics for finding in topic(results))]


def _names(features: Iterable[str], link: str = "and") -> str:
    return listing(dict.fromkeys(feature.lower() for feature in features)).replace(" and ", f" {link} ")


def _as_sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."


def _of_one_treebank(results: FeatureResults) -> str:
    """Features with the same two verdicts share a clause."""
    studied = results.summary[results.summary["accuracy"].notna() | (results.summary["pairs"] > 0)]
    if studied.empty:
        return _as_sentence(f"{_names(results.features)} could not be studied in this treebank")
    clauses = []
    for (encoded, used), rows in studied.groupby(["encoded", "used"], sort=False):
        words = {"be": "are", "it": "them", "its": "their"} if len(rows) > 1 else {"be": "is", "it": "it", "its": "its"}
        link = "and" if (encoded == Verdict.ABOVE) == (used == Verdict.ABOVE) else "but"
        claim = f"{_ENCODED[Verdict(str(encoded))]}, {link} {_USED[Verdict(str(used))]}".format(**words)
        clauses.append(f"{_names(rows['feature'])} {claim}")
    return _as_sentence("; ".join(clauses))


def _of_several_treebanks(results: FeatureResults) -> str:
    steered = tested(results.summary, "used")
    used, names = above(steered, "used"), _names(steered["feature"])
    if steered.empty:
        return f"The model's use of {_names(results.features)} could not be tested in any treebank."
    if used.empty:
        return f"Steering shows no clear use of {_names(steered['feature'], 'or')} in any treebank that was tested."
    if len(used) == len(steered):
        where = "every treebank where this could be tested"
        if len(steered) == steered["feature"].nunique() * len(results.treebanks):
            where = _some(len(results.treebanks), len(results.treebanks), "treebank")
        return f"The model uses {names} for agreement in {where}."
    parts = [
        f"{str(feature).lower()} in {_some(len(above(rows, 'used')), len(rows), 'tested treebank')}"
        for feature, rows in steered.groupby("feature", sort=False)
    ]
    return f"The model clearly uses {listing(parts)}."


def _some(count: int, total: int, noun: str) -> str:
    if total == 1:
        return f"the one {noun}" if count else f"no {noun}"
    if count == total:
        return f"both {noun}s" if total == 2 else f"all {total} {noun}s"
    return f"{count or 'none'} of the {total} {noun}s"


def _range(values: pd.Series, digits: int, unit: str = "") -> str:
    low, high = (fixed(value, digits) + unit for value in (values.min(), values.max()))
    return low if low == high else f"{low} to {high}"


def _steering(results: FeatureResults) -> Iterator[Finding]:
    used, is_one = above(results.summary, "used"), len(results.treebanks) == 1
    if len(used):
        effects = _range(used["effect"], 2)
        if is_one and len(used) > 1:
            effects = listing(f"{fixed(row.effect, 2)} for {str(row.feature).lower()}" for row in used.itertuples())
        text = (
            f"Changing the {_names(used['feature'], 'or')} in the representation of a subject or noun turns the model "
            f"toward the other form of the agreeing word. The effect is {effects}, where 1 is a full reversal."
        )
        yield Finding(text, "steered-layers")
    for row in tested(results.steered, "used").itertuples() if is_one else ():
        if row.used != Verdict.ABOVE:
            (control, effect), largest = results.strongest_control(row), results.at_controller(row)["effect"].max()
            text = (
                f"Steering along the direction of {str(row.feature).lower()} has an effect of at most "
                f"{fixed(largest, 2)}, against {fixed(effect, 2)} for {control}."
            )
            yield Finding(text, "steered-layers", minor=len(used) > 1)


def _why_untested(results: FeatureResults) -> Iterator[Finding]:
    """With several treebanks, only the page's list of gaps has room for the causes."""
    if len(results.treebanks) > 1:
        return
    by_cause: dict[tuple[str, str], list[str]] = {}
    for row in results.summary[results.summary["used"] == Verdict.NONE].itertuples():
        gaps, section = set(results.of("gaps", row)["lacks"]), "gaps"
        if row.pairs:
            cause, section = f"{row.pairs} minimal pairs are too few for a test", "steered-layers"
        elif "preference" in gaps:
            cause = "the model does not clearly prefer the agreeing form"
        elif "direction" in gaps:
            cause = "there are too few words to learn a direction from"
        else:
            cause = "the treebank gives too few minimal pairs"
        by_cause.setdefault((cause, section), []).append(str(row.feature))
    has_verdict = not tested(results.summary, "used").empty
    for (cause, section), features in by_cause.items():
        yield Finding(f"The use of {_names(features)} could not be tested: {cause}.", section, minor=has_verdict)


def _encoding(results: FeatureResults) -> Iterator[Finding]:
    """A model with random weights can encode a feature too, since its embeddings tell the endings apart."""
    classified = tested(results.summary, "encoded")
    encoded = above(classified, "encoded")
    if len(encoded):
        words = "words"
        if len(encoded) == 1:
            words = WORDS.get(results.of("encoding", encoded.iloc[0])["word_class"].iloc[0], "words")
        if not (better := results.improved_by_context()):
            later = "no later layer is clearly better"
        elif better == len(encoded):
            later = "later layers are clearly better"
        else:
            later = f"later layers are clearly better in {_some(better, len(encoded), 'test')}"
        text = (
            f"A linear classifier reads {_names(encoded['feature'])} from unseen {words} with "
            f"{_range(encoded['accuracy'], 1, '%')} accuracy. Layer 0, which has only a word's spelling and position, "
            f"gives {_range(encoded['layer_0'], 1, '%')}, and {later}."
        )
        yield Finding(text, "encoded")
    if len(missed := classified[classified["encoded"] != Verdict.ABOVE]):
        where = f" in {listing(dict.fromkeys(missed['treebank']))}" if len(results.treebanks) > 1 else ""
        text = (
            f"For {_names(missed['feature'], 'or')}{where}, a linear classifier does not clearly beat always guessing "
            "the commonest value."
        )
        yield Finding(text, "encoded", minor=len(encoded) > 0)


def _handover(results: FeatureResults) -> Iterator[Finding]:
    passing = results.summary.dropna(subset="passes_by")
    by_layers: dict[str, list[str]] = {}
    for feature, rows in passing.groupby("feature", sort=False):
        by_layers.setdefault(results.handover(rows), []).append(str(feature))
    if not by_layers:
        return
    (where, features), *others = by_layers.items()
    first = (
        f"the model seems to copy {_names(features)} from the subject or noun to the agreeing word's position {where}"
    )
    text = ", and ".join([first, *(f"{_names(features)} {where}" for where, features in others)])
    text += ". The evidence is that an edit at the agreeing word then has more effect than one at the subject or noun"
    if len(results.treebanks) > 1 and len(passing) < len(used := above(results.summary, "used")):
        text += f". This is seen in {_some(len(passing), len(used), 'test')} in which the model uses the feature"
        if late := results.late_moves():
            text += f"; in {late} it comes after the last steered layer, if at all"
    yield Finding(_as_sentence(text), "steered-layers")


def _erasure(results: FeatureResults) -> Iterator[Finding]:
    steered, weakened = tested(results.steered, "used"), results.weakened_by_erasure()
    if steered.empty:
        return
    if not weakened:
        text = (
            f"Erasing {_names(steered['feature'], 'or')} from the subject or noun does not harm agreement clearly "
            "more than erasing a random label."
        )
        yield Finding(text, "erased")
        return
    names = _names((row.feature for row in weakened), "or")
    text = (
        f"Erasing {names} from the vector of the subject or noun clearly weakens the model's preference for the "
        "agreeing form"
    )
    if len(results.treebanks) > 1:
        text += f" in {_some(len(weakened), len(steered), 'test')}"
    elif len(weakened) == 1:
        best = results.strongest_erasure(weakened[0])
        text += (
            f". The model's accuracy goes from {percent(best['before'])} to {percent(best['accuracy'])}, and to "
            f"{percent(best['control'])} if a random label is erased"
        )
    yield Finding(f"{text}.", "erased")
    harm = tested(results.tables["harm"])
    if harmed := len(above(harm)):
        text = (
            f"Erasing {_names(harm['erased'], 'or')} also clearly harms agreement in another grammatical feature, in "
            f"{_some(harmed, len(harm), 'test')}."
        )
        yield Finding(text, "erased", minor=True)
    elif len(harm):
        text = (
            f"Erasing {_names(harm['erased'], 'or')} does no clear harm to agreement in the other grammatical features "
            f"that were tested ({_names(harm['feature'])})."
        )
        yield Finding(text, "erased", minor=True)


def _transfer(results: FeatureResults) -> Iterator[Finding]:
    if len(tests := results.transfers()):
        text = (
            "A direction that was learnt in one treebank clearly steers the model in another, in "
            f"{_some(len(above(tests)), len(tests), 'test')}."
        )
        if above(tests).empty:
            text = "No direction that was learnt in one treebank clearly steers the model in another."
        text += (
            f" The mean effect is {fixed(tests['effect'].mean(), 2)}, against {fixed(tests['own'].mean(), 2)} for a "
            "treebank's own direction."
        )
        yield Finding(text, "transfer")
