import copy
from dataclasses import replace

import pytest

from headwise import HeadwiseError
from headwise.models.passes.typed_text import read_typed
from tests import tiny


def words_of(typed):
    return [word for word, sentence in zip(typed.words, typed.sentence, strict=True) if sentence]


@pytest.mark.parametrize("architecture", ["bert", "roberta", "xlm-roberta"])
def test_a_typed_mask_is_the_mask_token_and_other_special_tokens_stay_text(architecture):
    typed = read_typed(tiny.model(architecture), ["a [MASK]. [PAD]"])
    assert words_of(typed) == ["a", "[MASK]", ".", "[PAD]"]
    assert (typed.spellings.count("[MASK]"), typed.spellings.count("[PAD]")) == (1, 0)


def test_mask_stands_for_the_tokenizers_own_spelling():
    tokenizer = copy.deepcopy(tiny.tokenizer("byte_level"))
    tokenizer.mask_token = "[PAD]"
    typed = read_typed(replace(tiny.model("roberta"), tokenizer=tokenizer), ["[MASK] a [PAD]"])
    assert typed.spellings.count("[PAD]") == 2


def test_a_list_of_words_keeps_those_words():
    words = ["do", "n't", "New York", "e-mail", "[MASK]"]
    typed = read_typed(tiny.model("bert"), [words])
    assert words_of(typed) == words
    assert typed.pieces.ids.tolist() == tiny.tokenizer("wordpiece")(" ".join(words)).input_ids
    with pytest.raises(HeadwiseError, match=r"deletes '\\xad'"):
        read_typed(tiny.model("bert"), [["a", "\u00ad", "a"]])
