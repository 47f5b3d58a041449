"""The contrasts that a model can read, in two parts: one chooses the heads, and the other scores them."""

from collections import Counter
from dataclasses import dataclass, replace

from headwise.corpora.contrasts import BLANK, Contrast, Contrasts
from headwise.errors import NotApplicable
from headwise.models.model import Model
from headwise.models.patching.rows import Around, Row, RowMaker, Unaligned
from headwise.models.words import goes_by_characters
from headwise.stats.bootstrap import content_key


@dataclass(frozen=True)
class Item:
    contrast: Contrast
    rows: list[Row]
    key: str
    """The same for contrasts with the same two contexts, in either order. They are resampled together."""

    @property
    def is_apart(self) -> bool:
        """In a decoder, the last piece before the answer may be the cue itself."""
        return not any((regions["cue"] & regions["answer"]).any() for regions in map(Row.regions, self.rows))

    def has(self, region: str) -> bool:
        return self.is_apart and bool(self.rows[0].regions()[region].any())


def split(model: Model, corpus: Contrasts, sample: int, seed: int) -> tuple[Contrasts, list[Item], list[Item]]:
    """The parts, and the order in which they are filled, do not depend on the model. So two models meet the same."""
    if not model.abilities.causal and model.tokenizer.mask_token_id is None:
        raise NotApplicable(f"The tokenizer of {model.name} has no mask token.")
    keys = [content_key(sorted((record.context, record.other_context))) for record in corpus.sentences]
    rank = {key: at for at, key in enumerate(sorted(set(keys), key=lambda key: content_key(seed, key)))}
    make_rows, items, refused = RowMaker(model), [], {}
    for index, (record, key) in enumerate(zip(corpus.sentences, keys, strict=True)):
        answers = list(filter(None, (record.answer, record.other_answer)))
        try:
            items.append(Item(record, make_rows(_around(record.context), _around(record.other_context), answers), key))
        except Unaligned as reason:
            refused[index] = str(reason)
    corpus = corpus.without(refused)
    # Every pair of contexts has its turn before any has a second, with other answers.
    items.sort(key=lambda item: (rank[item.key], content_key(seed, item.contrast.words)))
    seen, turns = Counter[str](), []
    for item in items:
        seen[item.key] += 1
        turns.append(seen[item.key])
    items = [items[at] for at in sorted(range(len(items)), key=turns.__getitem__)]
    choosing = [item for item in items if rank[item.key] % 3 == 0][: sample // 3]
    scored = [item for item in items if rank[item.key] % 3][: sample - sample // 3]
    if not choosing or len({item.key for item in scored}) < 2:
        raise NotApplicable(
            f"{len(items):,} contrast(s) of {corpus.name} can be used, and {len(refused):,} cannot. Heads "
            "are chosen on "
            "some contexts and scored on others: give at least three different ones, and 45 for verdicts."
        )
    used = tuple(item.contrast for item in (*choosing, *scored))
    model.require_known([row.context for item in (*choosing, *scored) for row in item.rows])
    return replace(corpus, sentences=used, set_aside=len(corpus) - len(used)), choosing, scored


def _around(context: str) -> Around:
    """Without a blank the answer ends the sentence, and a masked model is shown that it does."""
    if BLANK in context:
        before, _, after = context.partition(BLANK)
        return before, after
    return (context, "。") if goes_by_characters(context[-1]) else (context + " ", ".")
