"""A question about one arc of a tree, whose answer needs that arc."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from headwise.corpora.questions.templates import SLOT, Template
from headwise.corpora.treebanks.tree import Tree
from headwise.corpora.treebanks.treebank import is_punctuation

_LONGEST_PHRASE = 8
_NAME = ("compound", "flat", "fixed")
_NOUN_PHRASE = (*_NAME, "det", "amod", "nummod", "nmod:poss")
_CLITIC = r"form=(\W.*|s|m|d|ll|re|ve|ca|wo|ai)"
"""A question cannot open with 's or 'll, however it is spelled."""
_VERB_GROUP = ("aux", "cop", "compound:prt", "expl", "iobj")


@dataclass(frozen=True)
class Phrased:
    question: str
    answers: tuple[str, ...]
    """The phrase, and the same with the word that it modifies where they stand together."""
    template: int


def phrase_questions(tree: Tree, templates: Sequence[Template]) -> dict[int, Phrased]:
    """By the dependent's position. A question that would have two answers is not asked."""
    syntax, found = _Syntax(tree), {}
    for position, relation in enumerate(tree.relations, 1):
        fitting = (
            syntax.ask(position, template, n) for n, template in enumerate(templates) if template.relation == relation
        )
        if phrased := next(filter(None, fitting), None):
            found[position] = phrased
    questions = [question for question, _ in {(each.question.lower(), each.answers[0]) for each in found.values()}]
    return {position: each for position, each in found.items() if questions.count(each.question.lower()) == 1}


class _Syntax:
    """Words are known by position, from 1."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._children: dict[int, list[int]] = {position: [] for position in range(len(tree.words) + 1)}
        for position, governor in enumerate(tree.governors, 1):
            self._children[governor].append(position)

    def ask(self, dependent: int, template: Template, number: int) -> Phrased | None:
        governor = self._tree.governors[dependent - 1]
        words = {
            "dependent": dependent,
            "governor": governor,
            "grandparent": governor and self._tree.governors[governor - 1],
        }
        if not governor or not all(self._fits(words[name], patterns) for name, patterns in template.conditions.items()):
            return None
        answer = self._span(words[template.answer])
        if dependent not in answer or len(answer) > _LONGEST_PHRASE:
            return None
        texts = {}
        for name, optional in SLOT.findall(template.question):
            texts[name] = self._slot(name, governor, words["grandparent"], set(answer))
            if not (texts[name] or optional):
                return None
        question = re.sub(r" +(?=[ ?,])", "", SLOT.sub(lambda slot: texts[slot[1]], template.question))
        modified = self._below(self._tree.governors[words[template.answer] - 1] or governor, _NAME)
        longer = sorted({*answer, *modified})
        is_unbroken = len(longer) == longer[-1] - longer[0] + 1
        spans = [answer, longer] if is_unbroken and len(longer) > len(answer) else [answer]
        return Phrased(question, tuple(" ".join(self._tree.words[at - 1] for at in span) for span in spans), number)

    def _tags(self, word: int) -> list[str]:
        tree, index = self._tree, word - 1
        side = "before" if word < tree.governors[index] else "after"
        tags = tree.tags[index].split("|") if tree.tags else []
        return [*tags, f"form={tree.words[index].lower()}", f"relation={tree.relations[index]}", side]

    def _fits(self, word: int, patterns: Sequence[str]) -> bool:
        tags = self._tags(word) if word else []
        return all(
            any(re.fullmatch(pattern.removeprefix("!"), tag) for tag in tags) != pattern.startswith("!")
            for pattern in patterns
        )

    def _attached(self, word: int, relations: Sequence[str]) -> list[int]:
        labels = self._tree.relations
        return [
            c for c in self._children[word] if labels[c - 1] in relations or labels[c - 1].split(":")[0] in relations
        ]

    def _below(self, word: int, relations: Sequence[str] | None = None) -> list[int]:
        """The word with what hangs from it; at the first step, only by these relations."""
        found = list(self._children[word] if relations is None else self._attached(word, relations))
        for each in found:
            found += self._children[each]
        return sorted([word, *found])

    def _span(self, word: int) -> range:
        """The word's phrase, without punctuation at its ends."""
        own = [each for each in self._below(word) if each == word or not is_punctuation(self._tree.relations[each - 1])]
        return range(own[0], own[-1] + 1)

    def _slot(self, name: str, governor: int, grandparent: int, answer: set[int]) -> str:
        def phrases(relations: Sequence[str]) -> list[int]:
            # A relative pronoun means nothing outside its clause.
            heads = [w for w in self._attached(governor, relations) if not self._fits(w, ["PronType=(Int,)?Rel"])]
            return self._below(heads[0], _NOUN_PHRASE) if heads else []

        group = sorted([governor, *self._attached(governor, _VERB_GROUP)])
        clitics = [word for word in self._attached(governor, ["obj"]) if word < governor and self._fits(word, ["PRON"])]
        clitics = [word for word in clitics if not self._fits(word, ["PronType=.*(Rel|Int).*"])]
        auxiliary = self._attached(governor, ("aux", "cop"))[:1]
        if name in ("lemma", "predicate") and self._attached(governor, ("xcomp", "ccomp", "expl")):
            return ""  # the clause is not whole without them
        if name == "lemma":
            lemma = self._tree.lemmas[governor - 1] if self._tree.lemmas else "_"
            return "" if lemma == "_" else f"{lemma} {self._text(self._attached(governor, ['compound:prt']))}".strip()
        if name == "verb":
            group = sorted({*group, *clitics, *self._attached(governor, ["xcomp"])})
            if not any(self._fits(word, ["VerbForm=Fin"]) for word in group):
                return ""
        if name == "auxiliary" and any(self._fits(word, [_CLITIC]) for word in auxiliary):
            return ""
        words = {
            "governor": self._below(governor, _NAME),
            "grandparent": self._below(grandparent, _NAME) if grandparent else [],
            "subject": phrases(["nsubj"]),
            "object": [] if clitics else phrases(["obj"]),
            "auxiliary": auxiliary,
            "verb": group,
            "predicate": [word for word in group if word not in auxiliary],
        }[name]
        return self._text(word for word in words if word not in answer)

    def _text(self, words: Iterable[int]) -> str:
        def form(word: int) -> str:
            text = self._tree.words[word - 1]
            opens = word == 1 and text.istitle() and text != "I" and not self._fits(word, ["PROPN"])
            return text.lower() if opens else text

        return re.sub(r" (?=['’]s\b)", "", " ".join(map(form, words)))
