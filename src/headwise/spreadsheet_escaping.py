"""Text in a cell that a spreadsheet will not run as a formula, and the way back."""

import re

# A spreadsheet runs a cell that starts with one of these signs, unless an apostrophe comes first.
# Text that already has apostrophes before such a sign gets one more, so that reading can undo it.
_FORMULA = re.compile(r"^(?=['\s]*[=+\-@])")
_GUARD = re.compile(r"^'(?=['\s]*[=+\-@])")


def guard(text: str) -> str:
    return _FORMULA.sub("'", text)


def unguard(text: str) -> str:
    return _GUARD.sub("", text)
