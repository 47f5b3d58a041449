"""The window control: the same model, shown only the changed word and its two neighbours."""

from headwise.models.tokenization.words import spaced_words


def window(good: str, bad: str) -> tuple[str, str]:
    """Each sentence from the word before the first that differs to the word after the last that does."""
    spans = [spaced_words(text) for text in (good, bad)]
    good_words, bad_words = (
        [text[start:end] for start, end in own] for text, own in zip((good, bad), spans, strict=True)
    )
    same_start = _in_common(good_words, bad_words)
    same_end = _in_common(good_words[same_start:][::-1], bad_words[same_start:][::-1])

    def cut(text: str, words: list[tuple[int, int]]) -> str:
        kept = words[max(same_start - 1, 0) : len(words) - max(same_end - 1, 0)]
        return text[kept[0][0] : kept[-1][1]]

    return cut(good, spans[0]), cut(bad, spans[1])


def _in_common(first: list[str], second: list[str]) -> int:
    """The number of words with which both begin."""
    shorter = min(len(first), len(second))
    return next((at for at in range(shorter) if first[at] != second[at]), shorter)
