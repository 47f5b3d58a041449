"""Users' text in a form that the chart renderer takes for text."""

import json
import re
from functools import lru_cache
from typing import Any

_NOT_DRAWABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")
# Vega keeps labels as keys of plain JavaScript objects, which have these already, and its parser misreads "if".
_RESERVED = re.compile(
    "(constructor|hasOwnProperty|isPrototypeOf|propertyIsEnumerable|to(Locale)?String|valueOf|__proto__"
    "|__(define|lookup)[GS]etter__|if) *"
)
_LITERAL = re.compile(r'"(?:[^"\\]|\\.)*"')
_EXPRESSIONS = {"labelExpr", "expr", "calculate", "filter", "test"}


@lru_cache(maxsize=4096)
def drawable(text: str) -> str:
    """Control characters are spelled out, as in the terminal. A reserved word gets a space, which is not drawn."""
    if _RESERVED.fullmatch(text):
        return text + " "
    return _NOT_DRAWABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def drawable_throughout(part: Any, *, is_data: bool = False) -> Any:
    """A chart's description or rows with every text `drawable`, so that a label still matches itself everywhere."""
    if isinstance(part, str):
        return drawable(part)
    if isinstance(part, list):
        return [drawable_throughout(item, is_data=is_data) for item in part]
    if isinstance(part, dict):
        return {
            drawable(key): _in_expression(value)
            if key in _EXPRESSIONS and isinstance(value, str) and not is_data
            else drawable_throughout(value, is_data=is_data)
            for key, value in part.items()
        }
    return part


def _in_expression(expression: str) -> str:
    return _LITERAL.sub(lambda match: json.dumps(drawable(json.loads(match[0]))), expression)
