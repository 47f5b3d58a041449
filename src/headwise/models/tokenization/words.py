"""Words in a text that does not come with them. Importing this module is cheap."""

import regex

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_SEGMENTED = regex.compile(rf"{_UNSPACED} {_UNSPACED}")
_RUN = r"{0}+(?:(?:['’]|(?<=\d)[.,](?=\d)){0}+)*|(?=\S)\X"
_WORD = _RUN.format(r"\w")
_WORD_OR_CHARACTER = _RUN.format(rf"(?:(?!{_UNSPACED})\w)")


def find_words(text: str, whole: str | None = None) -> list[tuple[int, int]]:
    """Runs of letters, and single marks. A script without spaces goes by characters. `whole` is never split."""
    pattern = _WORD if _SEGMENTED.search(text) else _WORD_OR_CHARACTER
    return [match.span() for match in regex.finditer(f"{regex.escape(whole)}|{pattern}" if whole else pattern, text)]


def spaced_words(text: str) -> list[tuple[int, int]]:
    """What stands between spaces, with its punctuation. A script without spaces goes by characters."""
    pattern = rf"(?={_UNSPACED})\X|(?:(?!{_UNSPACED})\S)+" if goes_by_characters(text) else r"\S+"
    return [match.span() for match in regex.finditer(pattern, text)]


def goes_by_characters(text: str) -> bool:
    return bool(regex.search(_UNSPACED, text)) and not _SEGMENTED.search(text)
