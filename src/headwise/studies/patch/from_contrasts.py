"""The given contrasts that a model can read, in two parts: one chooses the heads, and the other scores them."""

from dataclasses import replace

from headwise.corpora.contrasts import BLANK, Contrasts
from headwise.errors import NotApplicable
from headwise.models.model import Model
from headwise.models.patching.rows import Around, RowMaker, Unaligned
from headwise.models.tokenization.words import goes_by_characters
from headwise.report.wording import counted
from headwise.stats.bootstrap import content_key
from headwise.stats.items import Items
from headwise.studies.patch.sample import Item, ItemSample, in_turns


def split(model: Model, corpus: Contrasts, size: int, seed: int) -> tuple[Contrasts, ItemSample]:
    """The parts, and the order in which they are filled, do not depend on the model. So two models meet the same."""
    contexts = [content_key(sorted((record.context, record.other_context))) for record in corpus.sentences]
    keys = Items.of(contexts, [record.item for record in corpus.sentences]).keys
    rank = {key: at for at, key in enumerate(sorted(set(keys), key=lambda key: content_key(seed, key)))}
    make_rows, items, refused = RowMaker(model), [], {}
    for index, (record, key) in enumerate(zip(corpus.sentences, keys, strict=True)):
        answers = list(filter(None, (record.answer, record.other_answer)))
        try:
            items.append(Item(record, make_rows(_around(record.context), _around(record.other_context), answers), key))
        except Unaligned as reason:
            refused[index] = str(reason)
    corpus, items = corpus.without(refused), in_turns(items, seed)
    choosing = [item for item in items if rank[item.key] % 3 == 0][: size // 3]
    scored = [item for item in items if rank[item.key] % 3][: size - size // 3]
    if not choosing or len({item.key for item in scored}) < 2:
        raise NotApplicable(
            f"{counted(len(items), 'contrast')} of {corpus.name} can be used, and {len(refused):,} cannot. Heads are "
            "chosen on some items and scored on others: give at least three different ones, and 45 for verdicts."
        )
    used = tuple(item.contrast for item in (*choosing, *scored))
    return replace(corpus, sentences=used, set_aside=len(corpus) - len(used)), ItemSample(scored, choosing)


def _around(context: str) -> Around:
    """Without a blank the answer ends the sentence, and a masked model is shown that it does."""
    if BLANK in context:
        before, _, after = context.partition(BLANK)
        return before, after
    return (context, "。") if goes_by_characters(context[-1]) else (context + " ", ".")
