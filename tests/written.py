"""Sentences with their written spacing, from a short notation."""

from pathlib import Path

from headwise.corpora.corpus import Sentence, Token


def tokens_of(notation):
    """A space is a space, `|` is a word boundary without one, and `del=de+el` is a multiword token."""
    words, tokens = [], []
    for chunk in notation.split(" "):
        parts = chunk.split("|")
        for number, part in enumerate(parts, 1):
            form, _, spelled = part.partition("=")
            syntactic = spelled.split("+") if spelled else [form]
            tokens.append(Token(form, len(words), len(words) + len(syntactic), number == len(parts)))
            words += syntactic
    return tuple(words), tuple(tokens)


def sentence(notation):
    words, tokens = tokens_of(notation)
    return Sentence("1", Path("test"), 1, words, tokens=tokens)


def treebank(path, notations):
    """Each word depends on the next, as `near`, but the first on the last, as `far`."""
    lines = []
    for notation in notations:
        words, tokens = tokens_of(notation)
        for token in tokens:
            misc, several = "_" if token.space_after else "SpaceAfter=No", token.end - token.start > 1
            if several:
                lines.append(f"{token.start + 1}-{token.end}\t{token.form}\t_\t_\t_\t_\t_\t_\t_\t{misc}")
            for at in range(token.start + 1, token.end + 1):
                arc = "0\troot" if at == len(words) else f"{len(words)}\tfar" if at == 1 else f"{at + 1}\tnear"
                lines.append(f"{at}\t{words[at - 1]}\t_\t{'XYZ'[at % 3]}\t_\t_\t{arc}\t_\t{'_' if several else misc}")
        lines.append("")
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


def spell(tokenizer, pieces):
    """Each word's pieces."""
    return [tokenizer.convert_ids_to_tokens(pieces.ids[member].tolist()) for member in pieces.membership()]
