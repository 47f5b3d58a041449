"""What the tables of a training run say, in sentences."""

from collections.abc import Iterator, Sequence

import pandas as pd

from headwise.learning import tables as made
from headwise.learning.page.tracks import Track, spoken
from headwise.report.findings import Finding
from headwise.report.wording import fixed, listing, percent
from headwise.stats import ENOUGH_SENTENCES
from headwise.stats.verdicts import Verdict

_MOST_NAMED = 3
_CHANGES = {Verdict.ABOVE: "rises clearly", Verdict.BELOW: "falls clearly"}


def findings_of(tracks: Sequence[Track], without_loss: str) -> list[Finding]:
    """`without_loss` is the sentence that says why there is none."""
    first, *others = tracks
    found = [_of(first, _answer(first)), *_caveat(first), *_diagnosis(first, minor=False)]
    for track in others:
        found.append(_of(track, " ".join([_answer(track), *(finding.text for finding in _caveat(track))])))
    found += _course(first, minor=False)
    for track in others:
        found += [*_diagnosis(track, minor=True), *_course(track, minor=True)]
    for track in {track.series: track for track in reversed(tracks)}.values():
        found.append(_of(track, _loss(track) or without_loss, minor=True))
    return found


def _of(track: Track, text: str, *, minor: bool = False) -> Finding:
    if track.series:
        text = f"In “{track.series}”, {text[0].lower()}{text[1:]}"
    return Finding(text[0].upper() + text[1:], track.section, minor=minor)


def _answer(track: Track) -> str:
    total, overall, terms = track.total, track.overall, track.terms
    baseline, name = next(iter(track.baselines.items()))
    last, learnt = total.iloc[-1], _what_was_learnt(track)
    against = f"{percent(last['accuracy'])}, against {percent(last[baseline])} for {name}"
    if len(total) == 1:
        return f"only {track.at(last['step'])} has been measured so far, and its accuracy {terms.measure} is {against}."
    if overall["status"] == made.UNTESTED:
        return (
            f"the accuracy {terms.measure} ends at {against}, but it takes {ENOUGH_SENTENCES} different sentences to "
            "test whether anything was learnt."
        )
    if track.ahead_from == total["step"].iloc[0]:
        later = f"{_change(track)} by {track.at(last['step'])}"
        return f"already at {track.at(total['step'].iloc[0])}, {terms.ahead}, and {learnt or f'the accuracy {later}'}."
    if track.ahead_from is not None:
        return (
            f"from {track.at(track.ahead_from)} on, {terms.ahead}, and {learnt or f'the accuracy ends at {against}'}."
        )
    if overall["status"] == made.EARLIER:
        failure = f"{terms.ahead} at {track.at(overall['step'])} but not at the last checkpoint"
    elif (total[f"over_{baseline}_verdict"] == Verdict.ABOVE).any():
        failure = "no checkpoint clearly beats all the baselines"
        strongest = f"{percent(overall['baseline_accuracy'])} for {track.baselines[overall['baseline']]}"
        against = f"{percent(last['accuracy'])}, against {strongest}"
    else:
        failure = terms.never_ahead
    if track.parts["step"].notna().any():  # some part does beat its baselines
        failure = f"overall, {failure}"
    return f"{failure}, although {learnt}." if learnt else f"{failure}: the accuracy ends at {against}."


def _what_was_learnt(track: Track) -> str:
    """A clause, or nothing."""
    if (learnt := track.learnt).empty:
        return ""
    name, when = spoken(learnt["part"].iloc[0]), track.at(learnt["step"].iloc[0])
    if len(learnt) == 1:
        return f"the {track.kind(1)} “{name}” was learnt by {when}"
    return f"{len(learnt):,} of {len(track.parts):,} {track.kind()} were learnt, starting with “{name}” by {when}"


def _change(track: Track) -> str:
    overall = track.overall
    change = _CHANGES.get(overall["change_verdict"])
    return f"{change} to {percent(overall['accuracy'])}" if change else "has not clearly changed"


def _caveat(track: Track) -> Iterator[Finding]:
    has_a_claim = len(track.learnt) or (track.total["verdict"] == Verdict.ABOVE).any()
    if track.terms.caveat and has_a_claim:
        yield Finding(track.terms.caveat, track.section)


def _diagnosis(track: Track, *, minor: bool) -> Iterator[Finding]:
    for text, is_minor in track.module.remarks(track.scores):
        yield _of(track, text, minor=minor or is_minor)
    if len(track.not_learnt):
        yield _of(track, _what_was_not_learnt(track), minor=minor)
        return
    parts = track.parts
    tested = parts[parts["status"] != made.UNTESTED]
    candidates = tested if len(tested) > 1 else parts
    if len(candidates) > 1 and candidates["accuracy"].nunique() > 1:
        weakest = candidates.nsmallest(min(_MOST_NAMED, len(candidates) // 2), "accuracy")
        names, verb = _with_accuracies(weakest), "is" if len(weakest) == 1 else "are"
        yield _of(track, f"at the last checkpoint, the weakest {track.kind(len(weakest))} {verb} {names}.", minor=minor)


def _what_was_not_learnt(track: Track) -> str:
    failed = track.not_learnt.sort_values("accuracy", kind="stable")
    # Where the accuracy has risen, a high baseline may hide what the model knows.
    verdict = "not clearly learnt" if (failed["change_verdict"] == Verdict.ABOVE).any() else "not learnt"
    if len(failed) == 1:
        part = failed.iloc[0]
        return (
            f"the {track.kind(1)} “{spoken(part['part'])}” was {verdict}: it ends at {percent(part['accuracy'])}, "
            f"against {percent(part['baseline_accuracy'])} for {track.baselines[part['baseline']]}."
        )
    which = "They" if len(failed) <= _MOST_NAMED else "The weakest"
    return (
        f"{len(failed):,} {track.kind()} were {verdict}: they do not end clearly above the baselines. "
        f"{which} are {_with_accuracies(failed[:_MOST_NAMED])}."
    )


def _with_accuracies(parts: pd.DataFrame) -> str:
    return listing(f"“{spoken(row.part)}” ({percent(row.accuracy)})" for row in parts.itertuples())


def _course(track: Track, *, minor: bool) -> Iterator[Finding]:
    if len(track.total) == 1:
        return
    if len(learnt := track.learnt) > 1:
        names = [f"“{spoken(row.part)}” by {track.at(row.step)}" for row in learnt[: 2 * _MOST_NAMED].itertuples()]
        more = ", among others" if len(learnt) > len(names) else ""
        yield _of(track, f"the model learnt {listing(names, len(names))}{more}.", minor=minor)
    first, last = (f"{percent(row.accuracy)} at {track.at(row.step)}" for row in track.total.iloc[[0, -1]].itertuples())
    verdict = track.overall["change_verdict"]
    rest = ", which is no clear change" if verdict == Verdict.UNCLEAR else ""
    text = f"the accuracy {track.terms.measure} {_CHANGES.get(verdict, 'goes')} from {first} to {last}{rest}."
    yield _of(track, text, minor=minor)
    if len(worse := track.parts[track.parts["change_verdict"] == Verdict.BELOW].sort_values("change")):
        names = [f"“{spoken(part)}”" for part in worse["part"][:_MOST_NAMED]]
        more = ", among others" if len(worse) > len(names) else ""
        yield _of(track, f"the last checkpoint is clearly worse than the first on {listing(names)}{more}.", minor=minor)


def _loss(track: Track) -> str:
    ends = [f"{fixed(row.loss, 2)} at {track.at(row.step)}" for row in track.ends_of_the_loss.itertuples()]
    if not ends:
        return "no training loss was logged up to the last checkpoint." if len(track.loss) else ""
    return f"the training loss goes from {ends[0]} to {ends[1]}." if ends[1:] else f"the training loss is {ends[0]}."
