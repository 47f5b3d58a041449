"""A treebank's subject-verb pairs as the items of mean patching: two values of one feature, in equal numbers."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from headwise.agreement.pairs import Violation, Violations
from headwise.agreement.subjects import cue_words, distant_subjects, oppositions, value_of
from headwise.corpora.contrasts import BLANK, Contrast, Contrasts, contrast
from headwise.corpora.corpus import Skipped
from headwise.errors import NotApplicable
from headwise.models.model import Model
from headwise.models.patching.rows import RowMaker, Unaligned
from headwise.stats import ENOUGH_SENTENCES
from headwise.stats.bootstrap import content_key
from headwise.studies.patch.sample import Item, Sample, in_turns
from headwise.studies.patch.shares import effective_sentences

_FEWEST_OF_A_VALUE = 2
"""Sentences. Each needs a mean of the others."""


def draw(model: Model, violations: Violations, size: int, seed: int) -> tuple[Contrasts, Sample]:
    """Number is used where it has enough sentences for a verdict, and else the feature that has most."""
    usable, make_rows = distant_subjects(violations, causal=model.abilities.causal), RowMaker(model)
    candidates = []
    for (feature, *values), opposed in oppositions(usable).items():
        items, skipped = _items(make_rows, opposed)
        counts = {value: len({item.key for item in items if item.value == value}) for value in values}
        candidates.append((feature, counts, in_turns(items, seed), skipped))

    def merit(feature: str, counts: dict[str, int]) -> tuple[bool, float]:
        sentences = effective_sentences(list(counts.values()))
        return feature == "Number" and sentences >= ENOUGH_SENTENCES, sentences

    feature, counts, items, skipped = max(candidates, key=lambda candidate: merit(*candidate[:2]))
    shortfall = _shortfall(violations, len(usable), feature, counts, skipped)
    if min(counts.values()) < _FEWEST_OF_A_VALUE:
        raise NotApplicable(f"Mean patching needs {_FEWEST_OF_A_VALUE} sentences with each of two values. {shortfall}")
    drawn = _balanced(items, max(size, 2 * _FEWEST_OF_A_VALUE))
    corpus = replace(
        violations.pairs,
        sentences=tuple(item.contrast for item in drawn),  # type: ignore[misc]
        skipped=(*violations.pairs.skipped, *skipped),
        set_aside=len(items) - len(drawn),
    )
    if effective_sentences(list(counts.values())) < ENOUGH_SENTENCES:
        corpus = corpus.noting(f"The treebank gives too few items for a verdict. {shortfall}")
    return corpus, Sample(drawn, [], feature)  # type: ignore[return-value]


def _items(make_rows: RowMaker, violations: Sequence[Violation]) -> tuple[list[Item], list[Skipped]]:
    items, skipped = [], []
    for violation in violations:
        pair, (start, end), spans = violation.pair, violation.span, violation.site.tree.written[1]
        around, forms = (pair.good[:start], pair.good[end:]), (pair.good[start:end], violation.bad_form)
        subject, cue = spans[violation.site.controller.index], [spans[word.index] for word in cue_words(violation)]
        try:
            row = make_rows.for_means(around, *forms, subject, cue)
        except Unaligned as reason:
            skipped.append(Skipped(pair.id, pair.path, pair.line, str(reason)))
        else:
            record: Contrast = contrast(pair.id, pair.path, pair.line, BLANK.join(around), "", *forms)
            items.append(Item(record, [row], content_key(pair.good), value_of(violation)))
    return items, skipped


def _balanced(items: Sequence[Item], size: int) -> list[Item]:
    """The two values take turns. Where one runs out, the other fills the sample."""
    seen, turns = Counter[str](), []
    for item in items:
        seen[item.value] += 1
        turns.append(seen[item.value])
    return [items[at] for at in sorted(range(len(items)), key=turns.__getitem__)[:size]]


def _shortfall(
    violations: Violations, n_distant: int, feature: str, counts: dict[str, int], skipped: Sequence[Skipped]
) -> str:
    found = " and ".join(f"{count:,} with {feature}={value}" for value, count in counts.items())
    text = f"Of the {len(violations.each):,} subject-verb pairs, {n_distant:,} have their subject away from the verb."
    if skipped:
        reason = Counter(each.reason for each in skipped).most_common(1)[0][0]
        text += f" The model cannot be asked about {len(skipped):,} of those, mostly because {reason}."
    return f"{text} The sentences that remain are {found}. {violations.losses}"
