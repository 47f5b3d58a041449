"""Text with marked spans, as the scripts' `marked` draws it."""

from collections.abc import Mapping
from itertools import pairwise

GAP = " … "


def marked_parts(text: str, spans: Mapping[str, range], around: int | None = None) -> list[list[str]]:
    """The text, cut where a span begins or ends, as [part, the names of the spans that it is in].

    With `around`, only so many characters are kept on each side of every span, and an ellipsis stands for the rest.
    """
    cuts = sorted({0, len(text), *(end for span in spans.values() for end in (span.start, span.stop))})
    parts = []
    for start, end in pairwise(cuts):
        part, names = text[start:end], " ".join(name for name, span in spans.items() if start in span)
        if around is not None and not names:
            head = around if start > 0 or not spans else 0
            tail = around if end < len(text) else 0
            if len(part) > head + tail + len(GAP):
                part = part[:head] + GAP + part[len(part) - tail :]
        parts.append([part, names])
    return parts
