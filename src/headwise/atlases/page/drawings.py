"""The two pictures that pages open with. They draw themselves, since a large atlas has thousands of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from math import ceil, floor
from textwrap import wrap
from typing import Any
from unicodedata import east_asian_width

from headwise.atlases.page.answers import LIMITED, AnswerCard, tone
from headwise.atlases.page.overview import tally
from headwise.atlases.page.view import AtlasView, Pair
from headwise.atlases.questions import MAIN, MEASURES
from headwise.report.labels import drawable
from headwise.report.theme import BLUE, CONFIG, GREY, INK, ORANGE, PALE, SKY
from headwise.report.wording import estimate, fixed, signed
from headwise.runs.evidence import DONE
from headwise.stats.verdicts import Verdict

NARROW = 340
"""It fits a phone, and a paper's column."""
_FONT, _BASELINE, _TRACK = 11, "#aab3be", "#f0f2f5"
_CROWDED, _NAMED_AT_EACH_END = 100, 10
"""Among more marks than that, only the outer ones can be pointed at. Naming all would bloat a large atlas's index."""
_KINDS = {"Yes": BLUE, "Yes, but …": SKY, "No or hardly": ORANGE, "Undecided": GREY}


@dataclass(frozen=True)
class Bars:
    """One question's scores against their baselines."""

    card: AnswerCard
    width: int

    def svg(self) -> str:
        parts, bottom = self.at(0, row=19, font=13)
        return _svg(self.width, bottom + 2, parts, f"{self.card.label}: the score and its baselines")

    def at(self, top: float, row: int, font: int) -> tuple[list[str], float]:
        statements = [statement for statement in self.card.statements if statement.rivals]
        parts, y = [_text(0, top + font - 1, self.card.question.axis, font - (font > _FONT), GREY)], top + font + 3
        if not statements:
            return [*parts, _text(0, y + font, "No score", font)], y + row
        numbers = [x for s in statements for x in (s.score.value, *(rival.score.baseline for rival in s.rivals))]
        numbers += [x for s in statements if s.score.verdict != Verdict.NONE for x in (s.score.low, s.score.high)]
        x = _Scale(min(0, *numbers), max(100, *numbers), 11.7 * font, self.width - 3.4 * font)

        def bar(label: str, value: float, tip: str, *, is_own: bool) -> str:
            start, end = sorted((x(0), x(value)))
            middle, height = y + row / 2, row - 5
            return (
                _text(0, middle + 0.35 * font, label, font, bold=is_own)
                + _box(x(0), middle - height / 2, x(100) - x(0), height, _TRACK)
                + _box(start, middle - height / 2, max(1, end - start), height, BLUE if is_own else _BASELINE, tip)
                + _text(self.width - 1, middle + 0.35 * font, fixed(value), font, anchor="end", bold=is_own)
            )

        for statement in statements:
            score = statement.score
            parts.append(bar(statement.measure.bar, score.value, f"{statement.claim}.", is_own=True))
            if score.verdict != Verdict.NONE:
                low, high, middle = x(score.low), x(score.high), y + row / 2
                path = f"M{low:.1f},{middle - 3}v6m0,-3H{high:.1f}m0,-3v6"
                parts.append(f'<path d="{path}" fill="none" stroke="{INK}" stroke-width="1.3"/>')
            y += row
            for measure, rival in statement.rivals:
                tip = f"{fixed(rival.baseline)}% for {measure.baseline}"
                parts.append(bar(measure.baseline_bar, rival.baseline, tip, is_own=False))
                y += row
        return parts, y


@dataclass(frozen=True)
class Scorecard:
    """All four, each under its answer."""

    cards: Sequence[AnswerCard]

    def svg(self) -> str:
        parts, y = [], 0.0
        for card in self.cards:
            for line in wrap(f"{card.label}: {card.word}", 56):
                parts.append(_text(0, y + 11, line, 12, bold=True))
                y += 14
            if card.statements:
                bars, y = Bars(card, NARROW).at(y + 1, row=14, font=_FONT)
                parts += bars
            y += 9
        return _svg(NARROW, y - 6, parts, "The four answers, and their scores against the baselines")


@dataclass(frozen=True)
class Gains:
    """For each question and model, a mark for each treebank at its gain over the baseline."""

    view: AtlasView
    pairs: Sequence[Pair]
    width: int

    def svg(self) -> str:
        models = list(dict.fromkeys(model for model, _ in self.pairs))
        has_side = len(models) > 1 and self.width > NARROW
        font = 12 if self.width > NARROW else _FONT
        gains = [score.gain for measure in MAIN for score in self._scores(self.pairs, measure)]
        ticks = _ticks(min([0, *gains]), max([10, *gains]))
        x = _Scale(ticks[0], ticks[-1], 200 if has_side else 14, self.width - (104 if has_side else 14))
        parts, y = self._legend(font), 24.0
        for measure in MAIN:
            name = MEASURES[measure]
            parts.append(_text(0, y + font, f"{name.label} (baseline: {name.baseline_bar.lower()})", font, bold=True))
            y += font + 5 if models[1:] else 0
            for model in models:
                own = [pair for pair in self.pairs if pair[0] == model]
                line = y + font + 1
                parts.append(_text(self.width - 1, line, self._verdicts(own, measure), font, anchor="end"))
                if models[1:]:
                    parts.append(_text(0, line, shortened(model, 28 if has_side else 38), font))
                y += 0 if has_side else font + 5
                height = 19 if has_side else 13 if models[1:] else 36 if self.width > NARROW else 28
                parts += _strip(self._scores(own, measure), x, ticks, y, height)
                y += height + 2
            y += 8
        parts += [_text(x(tick), y + 6, fixed(tick, 0), font, anchor="middle") for tick in ticks]
        title = "Gain over the baseline (percentage points)"
        parts.append(_text((x.left + x.right) / 2, y + 22, title, font, GREY, anchor="middle"))
        return _svg(self.width, y + 27, parts, "Each treebank's gain over the baseline, and its answer")

    def _verdicts(self, pairs: Sequence[Pair], measure: str) -> str:
        found = tally(self.view, pairs, measure)
        if pairs[1:] or not found.decided:
            return str(found)
        word = self.view.scores[pairs[0]][measure].answer
        return "Yes, but …" if word.startswith(LIMITED) else word.partition(":")[0]

    def _scores(self, pairs: Sequence[Pair], measure: str) -> list[Any]:
        return [score for pair in pairs if (score := self.view.scores[pair][measure]).status == DONE]

    def _legend(self, font: int) -> list[str]:
        parts, left = [], 6.0
        for kind in _KINDS:
            parts += [_outlined([_mark(kind, left, 8, "")]), _text(left + 9, 12, kind, font)]
            left += 26 + 0.55 * font * len(kind)
        return parts


def shortened(name: str, room: int) -> str:
    """Without its middle, since checkpoints differ at the end. A wide character takes the room of two."""
    room = room // 2 if any(east_asian_width(letter) in "WF" for letter in name) else room
    return name if len(name) <= room else f"{name[: room // 2 - 1]}…{name[-(room // 2) :]}"


@dataclass(frozen=True)
class _Scale:
    low: float
    high: float
    left: float
    right: float

    def __call__(self, value: float) -> float:
        return self.left + (value - self.low) / (self.high - self.low) * (self.right - self.left)


def _ticks(low: float, high: float) -> list[int]:
    step = next((step for step in (5, 10, 20, 50) if (high - low) / step <= 6), 100 * ceil((high - low) / 600))
    return list(range(step * floor(low / step), step * ceil(high / step) + 1, step))


def _strip(scores: Sequence[Any], x: _Scale, ticks: Sequence[int], top: float, height: float) -> list[str]:
    parts = [_box(x.left - 6, top, x.right - x.left + 12, height, _TRACK)]
    for tick in ticks:
        style = f'stroke="{PALE}"' if tick else f'stroke="{INK}" stroke-dasharray="3 2"'
        parts.append(f'<path d="M{x(tick):.1f},{top}v{height}" {style}/>')
    marks = []
    for number, score in enumerate(sorted(scores, key=lambda score: score.gain)):
        # Neighbours take different heights, so that they do not hide each other.
        lift = (0, -1, 1, -0.5, 0.5)[number % 5] * (height / 2 - 5)
        tip = ""
        if len(scores) <= _CROWDED or min(number, len(scores) - 1 - number) < _NAMED_AT_EACH_END:
            gain = estimate(score.gain, score.gain_low, score.gain_high, form=signed)
            tip = f"{score.treebank}: {score.answer}. The gain is {gain} points."
        marks.append(_mark(_kind(score), x(score.gain), top + height / 2 + lift, tip))
    return [*parts, _outlined(marks)]


def _kind(score: Any) -> str:
    if score.answer_verdict == Verdict.ABOVE:
        return "Yes, but …" if score.answer.startswith(LIMITED) else "Yes"
    return "No or hardly" if tone(score) == Verdict.BELOW else "Undecided"


def _mark(kind: str, x: float, y: float, tip: str) -> str:
    """Each kind has a shape of its own too."""
    circle = "m-4,0a4,4 0 1 0 8,0a4,4 0 1 0 -8,0"
    shape = {"No or hardly": "m0,-5l5,5l-5,5l-5,-5z", "Yes, but …": "m-3.6,-3.6h7.2v7.2h-7.2z"}.get(kind, circle)
    colours = f'fill="white" stroke="{GREY}"' if kind == "Undecided" else f'fill="{_KINDS[kind]}"'
    return f'<path d="M{x:.1f},{y:.1f}{shape}" {colours}{_tip(tip)}/>'


def _outlined(marks: Sequence[str]) -> str:
    return f'<g stroke="white" stroke-width="0.8">{"".join(marks)}</g>'


def _tip(text: str) -> str:
    return f' role="graphics-symbol" aria-label="{escape(drawable(text))}"' if text else ""


def _box(x: float, y: float, width: float, height: float, fill: str, tip: str = "") -> str:
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" fill="{fill}"{_tip(tip)}/>'


def _text(x: float, y: float, text: str, size: int, fill: str = INK, *, anchor: str = "", bold: bool = False) -> str:
    style = (f' text-anchor="{anchor}"' if anchor else "") + (' font-weight="bold"' if bold else "")
    return f'<text x="{x:.1f}" y="{y:.1f}" font-size="{size}" fill="{fill}"{style}>{escape(drawable(text))}</text>'


def _svg(width: float, height: float, parts: Sequence[str], name: str) -> str:
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" '
        f'font-family="{CONFIG["font"]}" role="graphics-document" aria-label="{escape(name)}">'
        f'<rect width="100%" height="100%" fill="white"/>{"".join(parts)}</svg>'
    )
