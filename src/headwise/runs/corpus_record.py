"""What a run records of each corpus that it used, and the caveats that go with it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from headwise.corpora.named.samples import SAMPLE_NOTE
from headwise.errors import counted
from headwise.models.tokenization.reading import Tally
from headwise.report.wording import is_rule_generated
from headwise.stats import ENOUGH_SENTENCES

if TYPE_CHECKING:
    from headwise.corpora.corpus import Corpus

SCORED_ROLES = ("treebank", "test", "questions")
"""A corpus in one of these gets a note if it is too small for intervals."""
_MANY_UNKNOWN = 0.01
_COSTLY = 1.1
"""Spaces between all words get a note if they give so many times the pieces."""


def describe(corpus: "Corpus", tally: Tally) -> dict[str, Any]:
    """The corpus's entry in run.json."""
    return {
        "name": corpus.name,
        "unit": corpus.unit,
        "records": len(corpus),
        "words": corpus.n_words,
        "unknown_words": tally.unknown_words,
        "pieces": tally.pieces,
        "shared_words": tally.words_sharing,
        "arcs_within_a_piece": _arcs_within_a_piece(corpus, tally),
        "cleaned": dict(corpus.cleaned),
        "skipped": len(corpus.skipped),
        "limit": corpus.limit,
        "sha256": dict(corpus.checksums),
        "columns": dict(corpus.columns),
        "normalized": corpus.normalized,
        "model_written": SAMPLE_NOTE in corpus.notes,
    }


def caveats(role: str, corpus: "Corpus", tally: Tally) -> Iterator[str]:
    name, unit = corpus.name, corpus.unit
    if corpus.skipped:
        yield _skipped_note(corpus)
    if role in SCORED_ROLES and len(corpus) < ENOUGH_SENTENCES:
        yield f"The intervals are not to be trusted: they rest on only {counted(len(corpus), unit)} of {name}."
    if (share := tally.unknown_words / corpus.n_words) >= _MANY_UNKNOWN:
        yield f"{share:.1%} of the words of {name} contain the tokenizer's unknown token."
    yield from spacing_note(name, tally)
    if shared := tally.words_sharing:
        arcs = _arcs_within_a_piece(corpus, tally)
        text = (
            f"{shared:,} words of {name} ({shared / corpus.n_words:.1%}) share a piece with another word: the "
            "tokenizer puts both words, or parts of them, in one token, so the model has one vector for the two there. "
            "That is usual for the words of a contraction."
        )
        if arcs:
            text += f" For {counted(arcs, 'dependency arc')}, the dependent and its governor share a token in this way."
        yield text


def _skipped_note(corpus: "Corpus") -> str:
    first, count = corpus.skipped[0], len(corpus.skipped)
    total = count + len(corpus) + corpus.set_aside
    records = corpus.name if is_rule_generated(corpus.name) else f"{corpus.unit}s of {corpus.name}"
    text = f"The study skipped {count:,} of the {total:,} {records}"
    where = f" at line {first.line} of {first.path.name or corpus.name}" if first.line else ""
    if count == 1:
        return f"{text}{',' if where else ''}{where}, because {first.reason}."
    if all(other.reason == first.reason for other in corpus.skipped):
        return f"{text}, in each case because {first.reason}."
    return f"{text}. The first was skipped{where} because {first.reason}."


def spacing_note(name: str, tally: Tally) -> Iterator[str]:
    if tally.pieces_if_written and tally.pieces >= _COSTLY * tally.pieces_if_written:
        yield (
            f"With a space between all words, {name} has {tally.pieces / tally.pieces_if_written - 1:.0%} more pieces "
            "than with its original spacing. Use --spacing written to keep that spacing."
        )


def _arcs_within_a_piece(corpus: "Corpus", tally: Tally) -> int | None:
    governors = [getattr(sentence, "governors", ()) for sentence in corpus.sentences]
    return tally.arcs_within(governors) if all(governors) else None
