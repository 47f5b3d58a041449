"""Tokenizers that give no offsets, of their real classes and with tiny vocabularies."""

import json
import string

import transformers

KINDS = ("phobert", "bertweet", "flaubert", "japanese", "byt5")
_CHARACTERS = string.ascii_letters + string.digits + string.punctuation
_MERGES = "l e</w> 1\nc h 1\na t</w> 1\n"


def build(kind, folder):
    vocabulary, merges = folder / "vocabulary", folder / "merges"
    merges.write_text(_MERGES)
    if kind == "byt5":
        return transformers.ByT5Tokenizer(extra_ids=0)
    if kind == "flaubert":
        pieces = ["<s>", "</s>", "<pad>", "<unk>", *(f"<special{n}>" for n in range(10)), "le</w>", "ch", "at</w>"]
        pieces += [character + end for character in _CHARACTERS for end in ("", "</w>")]
        vocabulary.write_text(json.dumps({piece: number for number, piece in enumerate(pieces)}))
        return transformers.FlaubertTokenizer(str(vocabulary), str(merges))
    if kind == "japanese":
        pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
        pieces += [start + piece for piece in [*_CHARACTERS, *"猫がる。", "食べ", "食べる"] for start in ("", "##")]
        vocabulary.write_text("\n".join(pieces) + "\n", encoding="utf-8")
        return transformers.BertJapaneseTokenizer(str(vocabulary))
    pieces = ["le", "ch@@", "at", *(character + end for character in _CHARACTERS for end in ("", "@@"))]
    vocabulary.write_text("".join(f"{piece} 1\n" for piece in pieces))
    if kind == "phobert":
        return transformers.PhobertTokenizer(str(vocabulary), str(merges))
    return transformers.BertweetTokenizer(str(vocabulary), str(merges), normalization=True)
