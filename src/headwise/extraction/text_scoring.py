"""From the texts that `score` was given to the scorer's pieces, and back."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from headwise.corpora.cleaning import clean_text
from headwise.corpora.corpus import Sentence
from headwise.errors import HeadwiseError, counted, quote, warn
from headwise.extraction.record import Scored
from headwise.models.hooks.where import word_numbers
from headwise.models.loading.model_source import ModelSource
from headwise.models.model import Model
from headwise.models.runtime.turns import turn
from headwise.models.scoring import Scorer
from headwise.models.scoring.language_model import language_model
from headwise.models.scoring.texts import with_masking_words, word_log_probs
from headwise.models.tokenization.pieces import Pieces, too_long
from headwise.models.tokenization.reading import Readable


@dataclass(frozen=True)
class _Rewritten:
    words: tuple[str, ...]
    written: tuple[str, Sequence[tuple[int, int]]]


@dataclass(frozen=True)
class TextToScore:
    forms: Sequence[Readable]
    """The sentence as it was given and, with `versus`, with the other form."""
    target: list[int] | None

    def wanted(self, pieces: Pieces) -> np.ndarray:
        """Which pieces are the target's."""
        words = np.array(self.target)[:, None]
        return ((pieces.word <= words) & (words <= pieces.last_word)).sum(0) > 0


def texts_to_score(
    sentences: Sequence[Sentence], targets: Sequence[Any] | None, others: Sequence[Any] | None, *, normalize: bool
) -> list[TextToScore]:
    texts = []
    for index, sentence in enumerate(sentences):
        target = None if targets is None else word_numbers(targets[index], sentence.words)
        forms: list[Readable] = [sentence]
        if others is not None:
            other = others[index]
            if not (isinstance(other, str) and clean_text(other) and target and len(target) == 1):
                raise HeadwiseError(f"For {quote(sentence.written[0])}, versus= needs one form and one target word.")
            forms.append(_with_form(sentence, target[0], clean_text(other) if normalize else other))
        texts.append(TextToScore(forms, target))
    return texts


def _with_form(sentence: Sentence, word: int, form: str) -> _Rewritten:
    text, spans = sentence.written
    start, end = spans[word]
    if spans.count((start, end)) > 1:
        raise HeadwiseError(
            f"In {quote(text)}, the target is part of {quote(text[start:end])}, so no other form can take its place. "
            "Give the sentence as a list of words."
        )
    shift = len(form) - (end - start)
    later = [(first + shift, last + shift) for first, last in spans[word + 1 :]]
    written = text[:start] + form + text[end:], [*spans[:word], (start, end + shift), *later]
    return _Rewritten((*sentence.words[:word], form, *sentence.words[word + 1 :]), written)


def score_texts(source: ModelSource, texts: Sequence[TextToScore], notes: Sequence[str], **how: bool) -> list[Scored]:
    """`how`: the options of a `Scorer`."""
    task_model = language_model(source)
    model = task_model.model
    with turn(model.network):
        read, refused = _read(model, texts)
        forms = [(texts[index], pieces) for index, of_text in read.items() for pieces in of_text]
        sentences = [sentence for index in read for sentence in texts[index].forms]
        inputs = with_masking_words(model, [pieces for _, pieces in forms], sentences)
        wanted = None if texts[0].target is None else [text.wanted(pieces) for text, pieces in forms]
        log_probs = iter(Scorer(task_model, **how)(inputs, wanted=wanted))
        source.require_unchanged()
    for note in (*notes, *model.notes):
        warn(note)
    if refused:
        first = min(refused)
        warn(
            f"{counted(len(refused), 'text')} of {len(texts):,} could not be scored. The first is "
            f"{quote(texts[first].forms[0].written[0])}, because {refused[first]}."
        )
    if model.tally([pieces for _, pieces in forms]).unknown_words:
        warn("Some words hold the tokenizer's unknown token. They have no log-probability of their own.")
    return [
        _skipped(text, refused[index])
        if index in refused
        else _scored(model, text, read[index], [next(log_probs) for _ in text.forms])
        for index, text in enumerate(texts)
    ]


def _read(model: Model, texts: Sequence[TextToScore]) -> tuple[dict[int, list[Pieces]], dict[int, str]]:
    """By the texts' places: the pieces of each one's forms, or why the model cannot read it."""
    refused = {index: "it is empty" for index, text in enumerate(texts) if not text.forms[0].words}
    forms = [(index, form) for index, text in enumerate(texts) if index not in refused for form in text.forms]
    alignment = model.align([form for _, form in forms], windows=True)
    refused |= {forms[at][0]: reason for at, reason in alignment.refused.items()}
    aligned = [index for at, (index, _) in enumerate(forms) if at not in alignment.refused]
    read: dict[int, list[Pieces]] = {}
    for index, pieces in zip(aligned, alignment.pieces, strict=True):
        if index not in refused:
            read.setdefault(index, []).append(pieces)
    return {index: _numbered(of_text, index) for index, of_text in read.items()}, refused


def _numbered(forms: list[Pieces], index: int) -> list[Pieces]:
    """To an edit, both forms are the text that was given. With one label, equal inputs are run once."""
    given, *others = forms
    if given.label is None:
        return forms
    label = replace(given.label, index=index)
    numbered = [replace(given, label=label)]
    for other in others:
        is_alike = np.array_equal(other.word, given.word) and np.array_equal(other.last_word, given.last_word)
        own = label if is_alike else replace(label, word=other.word, last_word=other.last_word)
        numbered.append(replace(other, label=own))
    return numbered


def _scored(model: Model, text: TextToScore, forms: list[Pieces], log_probs: list[np.ndarray]) -> Scored:
    sentence, pieces, by_piece, unknown_id = text.forms[0], forms[0], log_probs[0], model.tokenizer.unk_token_id

    def of_target(form: Pieces, values: np.ndarray) -> float:
        wanted = text.wanted(form)
        return np.nan if unknown_id in form.ids[wanted].tolist() else float(values[wanted].sum())

    return Scored(
        sentence.written[0],
        tuple(sentence.words),
        float(np.nansum(by_piece)) if np.isfinite(by_piece).any() else np.nan,
        word_log_probs(by_piece, pieces, unknown_id),
        tuple(model.tokenizer.convert_ids_to_tokens(pieces.ids.tolist())),
        pieces.word.astype(int),
        by_piece,
        of_target(pieces, by_piece) - of_target(forms[1], log_probs[1]) if forms[1:] else np.nan,
        windowed=any(too_long(form, model.max_pieces) for form in forms),
    )


def _skipped(text: TextToScore, reason: str) -> Scored:
    sentence = text.forms[0]
    by_word, no_pieces = np.full(len(sentence.words), np.nan), np.zeros(0)
    return Scored(
        sentence.written[0],
        tuple(sentence.words),
        np.nan,
        by_word,
        (),
        no_pieces.astype(int),
        no_pieces,
        skipped=reason,
    )
