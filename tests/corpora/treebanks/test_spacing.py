import pytest

from headwise import load_treebank
from headwise.corpora.tasks import columns, corefud
from headwise.corpora.treebanks import conllu
from headwise.corpora.treebanks.treebank import format_tree


def row(number, form, misc="_"):
    arc = "_\t_" if "-" in str(number) else "0\troot"
    return f"{number}\t{form}\t_\tX\t_\t_\t{arc}\t_\t{misc}\n"


SPACED = "".join(
    [
        row("1-2", "Don't"),
        row(1, "do"),
        row(2, "n't"),
        row(3, "10", "SpacesAfter=\\u00A0"),
        row(4, "km", "SpacesAfter=\\s\\n"),
        row("5-6", "del", "Gloss=of|SpaceAfter=No"),
        row(5, "de"),
        row(6, "el"),
        row(7, "."),
    ]
)
WRITTEN = ("Don't 10\xa0km del.", ((0, 2), (2, 5), (6, 8), (9, 11), (12, 15), (12, 15), (15, 16)))


def tree_of(tmp_path, text):
    (tmp_path / "a.conllu").write_text(text, encoding="utf-8")
    return load_treebank(tmp_path / "a.conllu").sentences[0]


def test_the_written_text_and_each_words_characters(tmp_path):
    tree = tree_of(tmp_path, SPACED)
    assert tree.written == WRITTEN
    assert tree_of(tmp_path, format_tree(tree)).tokens == tree.tokens


def test_the_tasks_keep_the_written_text(tmp_path):
    files = [tree_of(tmp_path, SPACED).path]
    [[mentions]] = corefud.read_documents(files, None)
    examples = [*columns.read_pos(files, None), *columns.read_dependencies(files, None), mentions.with_targets([])]
    assert [example.written for example in examples] == [WRITTEN] * 3


@pytest.mark.parametrize("unusable", ["", row("1-3", "abc"), row("2-1", "ba"), row("1-2", "_")])
def test_without_spacing_the_words_are_joined_by_spaces(tmp_path, unusable):
    tree = tree_of(tmp_path, unusable + row(1, "a") + row(2, "b c"))
    assert (tree.tokens, tree.written) == ((), ("a b c", ((0, 1), (2, 5))))


@pytest.mark.parametrize("language", ["chinese", "czech", "thai"])
def test_real_treebanks_give_their_text_comment(data, language):
    [file] = (data / f"ud-{language}-pud-r2.16").glob("*.conllu*")
    comments = [block.comments["text"] for block in conllu.read_blocks(file)]
    assert [tree.written[0] for tree in load_treebank(file).sentences] == comments
