"""How a tokenizer treats a text: pieces a word, words split, unknown and byte pieces, and the worst cases."""

import unicodedata
from collections import Counter
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

from headwise.checking.sample import TextSample
from headwise.errors import HeadwiseError, counted
from headwise.models.tokenization.aligning import align
from headwise.models.tokenization.display import shown_pieces
from headwise.models.tokenization.encoding import is_part_of_a_character
from headwise.models.tokenization.words import goes_by_characters
from headwise.runs.corpus_record import spacing_note

_WORST = 5


def tokenization(
    tokenizer: Any, max_pieces: int | None, sample: TextSample
) -> tuple[list[str], dict[str, float | str], pd.DataFrame]:
    """Findings, their figures, and the worst words."""
    alignment = align(tokenizer, sample.sentences, None, spacing=sample.spacing)
    if not alignment.pieces:
        raise HeadwiseError(
            f"No sentence of {sample.name} can be read. The first fails because {alignment.refused[0]}."
        )
    read = [sentence for index, sentence in enumerate(sample.sentences) if index not in alignment.refused]
    words = Counter(
        (word, tuple(pieces.ids[member].tolist()))
        for sentence, pieces in zip(read, alignment.pieces, strict=True)
        for word, member in zip(sentence.words, pieces.membership(), strict=True)
    )
    ids = np.concatenate([pieces.ids[pieces.word >= 0] for pieces in alignment.pieces]).tolist()
    tally, n_words = alignment.tally(), words.total()
    counts = {
        "words": n_words,
        "pieces": tally.pieces,
        "split_words": sum(count for (_, pieces), count in words.items() if len(pieces) > 1),
        "shared_words": tally.words_sharing,
        "unknown_words": tally.unknown_words,
        "unknown_pieces": ids.count(tokenizer.unk_token_id),
        "byte_pieces": sum(map(cache(partial(is_part_of_a_character, tokenizer)), ids)),
        "too_long": sum(len(pieces) > (max_pieces or len(pieces)) for pieces in alignment.pieces),
    }
    n_marks = sum(count for (word, _), count in words.items() if _is_punctuation(word))
    findings = _findings(sample, counts, n_marks)
    if sample.is_treebank and (skipped := counts["too_long"] + len(alignment.refused)):
        first = (
            (f" One of them cannot be read because {next(iter(alignment.refused.values()))}.")
            if alignment.refused
            else ""
        )
        findings.append(f"The studies would skip {skipped:,} of its sentences as too long or unreadable.{first}")
    elif alignment.refused:
        findings.append(f"The counts leave out {counted(len(alignment.refused), 'passage')} that cannot be read.")
    findings += spacing_note(sample.name, tally)
    rows = []
    for (word, pieces), count in words.most_common():
        rows.append((word, count, len(pieces), tokenizer.unk_token_id in pieces, pieces))
    table = pd.DataFrame(rows, columns=["word", "count", "pieces", "unknown", "read_as"]).drop_duplicates("word")
    most_split = table[~table["unknown"] & (table["pieces"] > 1)].nlargest(2 * _WORST, "pieces")
    worst = pd.concat([table[table["unknown"]].head(_WORST), most_split], ignore_index=True)
    worst["read_as"] = [" ".join(filter(None, shown_pieces(tokenizer, pieces))) for pieces in worst["read_as"]]
    return findings, {**counts, "pieces_per_word": tally.pieces / n_words, "spacing": sample.spacing}, worst


def _is_punctuation(word: str) -> bool:
    return all(unicodedata.category(character).startswith("P") for character in word)


def _findings(sample: TextSample, counts: dict[str, int], n_marks: int) -> list[str]:
    def share(part: str, whole: str) -> str:
        return f"{counts[part] / counts[whole]:.1%}" if counts[part] else "none"

    part = (
        (f" (its first {counted(sample.cut_at, 'sentence' if sample.is_treebank else 'line')})")
        if sample.cut_at
        else ""
    )
    how = "as written" if sample.spacing == "written" else "with a space between all words"
    marks = f" (including {counted(n_marks, 'punctuation mark')})" if n_marks else ""
    findings = [
        f"Read {how}, {sample.name}{part} has {counted(counts['words'], 'word')}{marks} in "
        f"{counted(counts['pieces'], 'piece')}: {counts['pieces'] / counts['words']:.2f} pieces a word.",
        f"Of the words, {share('split_words', 'words')} are split into several pieces, "
        f"{share('shared_words', 'words')} share a piece with another word, and {share('unknown_words', 'words')} "
        "contain the unknown token.",
        f"Of the pieces, {share('unknown_pieces', 'pieces')} are the unknown token, and "
        f"{share('byte_pieces', 'pieces')} are bytes that make up only part of a character.",
    ]
    if not sample.is_treebank and any(goes_by_characters(sentence.written[0]) for sentence in sample.sentences):
        findings.append(
            "In a script without spaces, each character counts as a word here. Give a treebank to count real words."
        )
    return findings
