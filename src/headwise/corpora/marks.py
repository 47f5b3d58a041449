"""A linguist's marks of acceptability, such as the star before a bad sentence.

The same signs are also ordinary text. The other sentence of a pair shows which: a hashtag or a bullet stands in both.
"""

import re

_STARS = "*∗＊⁎✗✘"
_DOUBTS = "?？#＃%"
_SIGNS = f"{_STARS}{_DOUBTS}✓✔"
_LEADING_SIGNS = re.compile(rf"(?:(?:[{_SIGNS}]|\([{_SIGNS}]+\))(?:/(?=[{_SIGNS}]))? ?)*")
_STARRED_WORD = re.compile(r"(?<= )\*(?=[^\W\d])")
_SIGN_AS_TEXT = re.compile(r"[#%]\d|#\w*[a-z][A-Z]|\*+[^*\s][^*]*(?<=\S)\*")
"""As in `#1`, Turkish `%50`, `#MeToo` and `*sigh*`."""
_WORD = re.compile(r"[^\w\s]*\w+")
"""With the signs before it."""
_OPENS_A_SENTENCE = re.compile(r"""[\w"'“”‘„«»「『¿¡(\[]""")
_STARRED_CHOICE = re.compile(r"(?<!\S)(?:\(\*|\*\()\w[^()]*\)|\w/\*\w|(?<!\S)\*\w+/\w")
"""As in `(*that)`, `*(that)`, `is/*are` and `*is/are`."""


def without_mark(text: str, other: str) -> str:
    """`other`: the text that it is compared with."""
    signs, other_signs = _leading_signs(text), _leading_signs(other)
    if not signs:
        has_the_only_star = text.count("*") == 1 and "*" not in other
        return _STARRED_WORD.sub("", text) if has_the_only_star else text
    is_doubt = signs.endswith(("?", "？"))  # no word begins with a question mark
    if signs == text or (signs == other_signs and not is_doubt):
        return text
    bare = text.removeprefix(signs)
    if bare.split()[:1] == other.split()[:1]:
        return bare
    other_words = _WORD.findall(other.removeprefix(other_signs))
    if other_signs.endswith("#"):
        other_words += re.findall(r"#\w+", other)
    for start in range(len(signs)):
        rest = text[start:]
        word = _WORD.match(rest)
        if (word and word[0] in other_words) or _SIGN_AS_TEXT.match(rest):
            return rest
    return bare


def split_mark(text: str) -> tuple[str, str]:
    """The mark of a sentence that has no other to be compared with, and the sentence without it.

    A star with a space after it may also be a list's bullet, which is no more a part of the sentence than a mark is.
    """
    signs = _leading_signs(text)
    if signs.startswith("*") and text.endswith("*"):  # as in `** Notice **`
        return "", text
    if not signs:
        bare = _STARRED_WORD.sub("", text) if text.count("*") == 1 else text
        return "*" if bare != text else "", bare
    for start in range(len(signs)):
        if _begins_as_text(text[start:]):
            signs = signs[:start]
            break
    bare = text.removeprefix(signs)
    if signs == _leading_signs(text) and not _OPENS_A_SENTENCE.match(bare):
        return "", text
    return signs.strip(), bare


def _begins_as_text(text: str) -> bool:
    """With no other sentence to show it, `#word` is a hashtag in lower case, or if more follow."""
    if re.match(r"#\w", text) and (text[1].islower() or "#" in text[1:]):
        return True
    return bool(_SIGN_AS_TEXT.match(text) or re.match(r"[#%] \d", text))


def starred_choice(text: str) -> str:
    """The place where a star makes two sentences of one, if there is one."""
    choice = _STARRED_CHOICE.search(text) if text.count("*") == 1 else None
    return next(word for word in text.split() if "*" in word) if choice else ""


def mark_fault(given: tuple[str, str], cleaned: tuple[str, str], roles: tuple[str, str]) -> str:
    """What the marks say against the first text being the right one, or why they could not be removed."""
    if given == cleaned and "*" not in "".join(given):
        return ""
    stars = [text.count("*") for text in cleaned]
    if stars[0] != stars[1]:
        role = roles[stars.index(max(stars))]
        return (
            f"its {role} has a * that cannot simply be removed, as in (*that), is/*are or **bold**. Write the text "
            "out, or pass --no-normalize if the sign is part of it"
        )
    first, second = (_severity(*texts) for texts in zip(given, cleaned, strict=True))
    if first == 2 or first > second:
        return f"its {roles[0]} is marked as unacceptable, so it may have changed places with the {roles[1]}"
    return ""


def _leading_signs(text: str) -> str:
    signs = _LEADING_SIGNS.match(text)
    return signs[0] if signs else ""


def _severity(given: str, cleaned: str) -> int:
    """2 if a star was removed, 1 for a milder mark, and 0 for none or a tick."""
    removed = {sign for sign in _SIGNS if given.count(sign) > cleaned.count(sign)}
    if removed & set(_STARS):
        return 2
    return 1 if removed & set(_DOUBTS) else 0
