"""The sentence as it was written, and pieces that several words share."""

import gzip

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

from headwise.corpora.treebanks.treebank import load_treebank
from headwise.models.loading.model_source import source_of
from headwise.models.passes.batches import make_batch
from headwise.models.passes.signals import SignalReader, to_words
from headwise.models.states import store
from headwise.models.states.hidden_states import HiddenStates, piece_runs
from headwise.models.tokenization.aligning import align
from headwise.models.tokenization.reading import Reading
from tests import plain, tiny, written

WRITTEN = Reading(spacing="written")


def spell(kind, notation):
    (pieces,) = align(tiny.tokenizer(kind), [written.sentence(notation)], None, spacing="written").pieces
    return written.spell(tiny.tokenizer(kind), pieces)


@pytest.mark.parametrize(
    ("kind", "notation", "expected"),
    [
        ("sentencepiece", "a 漢|字", [["▁a"], ["▁", "漢"], ["字"]]),
        ("sentencepiece", "t|he a", [["▁the"], ["▁the"], ["▁a"]]),
        ("sentencepiece", "a de=d+el", [["▁a"], ["▁de"], ["▁de"]]),
        ("wordpiece", "漢字=de+el|.", [["漢", "字"], ["漢", "字"], ["."]]),
        ("wordpiece", "漢字=漢+字|.", [["漢"], ["字"], ["."]]),
        ("wordpiece", "a|ж|b a", [["[UNK]"], ["[UNK]"], ["[UNK]"], ["a"]]),
        ("wordpiece", "a|\u00ad|. a", [["a"], ["[UNK]"], ["."], ["a"]]),
        ("byte_level", "a t|h|e|漢", [["a"], ["Ġthe"], ["Ġthe"], ["Ġthe"], ["æ", "¼", "¢"]]),
    ],
)
def test_a_piece_belongs_to_every_word_that_it_covers(kind, notation, expected):
    assert spell(kind, notation) == expected


@pytest.mark.parametrize("kind", tiny.TOKENIZERS)
@given(st.lists(st.tuples(st.text("the漢.ж", min_size=1, max_size=3), st.sampled_from(" |")), min_size=1, max_size=8))
def test_the_input_is_the_tokenizers_reading_of_the_text_and_every_word_has_a_piece(kind, words):
    notation, tokenizer = "".join(word + gap for word, gap in words)[:-1], tiny.tokenizer(kind)
    (pieces,) = align(tokenizer, [written.sentence(notation)], None, spacing="written").pieces
    assert pieces.ids.tolist() == tokenizer(notation.replace("|", "")).input_ids
    assert (pieces.per_word() > 0).tolist() == [True] * len(words)
    for column in pieces.word, pieces.last_word:
        assert (np.diff(column[column >= 0]) >= 0).all()


def test_a_shared_column_is_split_and_a_shared_row_averaged_in():
    maps = torch.tensor([[0.2, 0.6, 0.2], [0.4, 0.2, 0.4], [0.0, 0.8, 0.2]])
    membership = torch.tensor([[1.0, 1, 0], [0, 1, 0], [0, 0, 1]])
    expected = torch.tensor([[0.5, 0.2, 0.3], [0.5, 0.1, 0.4], [0.4, 0.4, 0.2]])
    torch.testing.assert_close(to_words(maps[None, None], membership[None])[0, 0], expected)


def test_signals_and_states_of_shared_pieces_equal_the_plain_implementation():
    model = tiny.model("xlm-roberta").read_as(WRITTEN)
    sentences = [written.sentence("t|he|漢 de=d+el a"), written.sentence("a b c d e f g")]
    ids = torch.tensor([model.tokenizer.convert_tokens_to_ids(["<s>", "▁the", "漢", "▁de", "▁a", "[SEP]"])])
    batch, layers = make_batch(model, model.align(sentences).pieces, [0, 1]), []
    SignalReader(model).read(batch, lambda _, maps: layers.append(to_words(maps, batch.membership())[:, 0, :, :6, :6]))
    expected = plain.word_maps(plain.piece_maps(tiny.eager(model), ids), [[1], [1], [2], [3], [3], [4]])
    torch.testing.assert_close(torch.stack(layers, dim=1), expected, rtol=1e-3, atol=1e-5)

    source = source_of(tiny.model("xlm-roberta"), None, None).read_as(WRITTEN)
    [[stored]] = store.open_stores([source], [("texts", sentences)], HiddenStates())
    spans = [(0, 1), (1, 2), (1, 4), (4, 6)]
    assert piece_runs(stored, 0, spans).tolist() == [[0, 1], [0, 1], [0, 3], [2, 4]]
    assert stored.tally.words_sharing == 4
    assert stored.tally.arcs_within([(2, 3, 0, 6, 6, 3)]) == 1


def test_the_cache_tells_spacings_of_the_same_words_apart():
    def n_pieces(notation, spacing):
        source = source_of(tiny.model("xlm-roberta"), None, None).read_as(Reading(spacing=spacing))
        return store.open_stores([source], [("text", [written.sentence(notation)])], HiddenStates())[0][0].tally.pieces

    assert [n_pieces("漢|字", "written"), n_pieces("漢 字", "written"), n_pieces("漢|字", "words")] == [3, 4, 4]


@pytest.mark.parametrize(
    "name", ["google-bert/bert-base-multilingual-cased", "FacebookAI/xlm-roberta-base", "HuggingFaceTB/SmolLM2-135M"]
)
def test_real_treebanks_are_read_as_their_text_line(data, name):
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    for language in "chinese", "thai", "italian":
        path = next(data.glob(f"ud-{language}-pud-*/*.conllu*"))
        trees = load_treebank(path, limit=100)
        with gzip.open(path, "rt", encoding="utf-8") if path.suffix == ".gz" else path.open(encoding="utf-8") as file:
            texts = [line.removeprefix("# text = ").strip() for line in file if line.startswith("# text = ")]
        read = [pieces.ids.tolist() for pieces in align(tokenizer, trees.sentences, None, spacing="written").pieces]
        assert sum(a == b for a, b in zip(read, tokenizer(texts[:100]).input_ids, strict=True)) >= 99
