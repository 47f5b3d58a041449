from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from headwise.corpora.treebanks.treebank import load_treebank
from headwise.studies.reorder.moves import possible_moves
from headwise.studies.reorder.phrases import PhraseStructure
from headwise.studies.reorder.rewriting import Capitals, rewrite
from headwise.studies.reorder.sampling import Mover
from headwise.studies.reorder.usage import Usage
from tests.studies.reorder.grammar import tree, treebank


class AnyOrder(Usage):
    """A language that attests everything, so that only the other rules hold a phrase back."""

    def _attested(self, *_):
        return True


def reorderings(text, evidence=None):
    """The texts that moves make of a sentence, given three copies of each sentence of evidence."""
    parses = [PhraseStructure(tree(line)) for line in [text, *(evidence or []) * 3]]
    usage = Usage(parses) if evidence else AnyOrder(parses)
    return {rewrite(parses[0], move, Capitals(parses)).written[0] for move in possible_moves(parses[0], usage)}


def test_the_thesis_example_goes_from_offset_2_to_minus_2():
    thesis = (
        "De/ADP/2/case niña/NOUN/4/obl se/PRON/4/iobj trasladó/VERB/0/root a/ADP/6/case Inglaterra/PROPN/4/obl "
        "para/SCONJ/8/mark educarse=educar/VERB/4/advcl se~/PRON/8/iobj ./PUNCT/4/punct"
    )
    evidence = (
        "Se/PRON/2/iobj fue/VERB/0/root de/ADP/4/case joven/NOUN/2/obl a/ADP/6/case Lima/PROPN/2/obl "
        "para/SCONJ/8/mark vivir/VERB/2/advcl"
    )
    mover = Mover(treebank([thesis, *[evidence] * 3]), seed=0)
    (trial,) = [trial for trial in mover.draw(mover.candidates(["obl"]), 1000) if trial.kind == "to_usual"]
    assert trial.after.written[0] == "Se trasladó de niña a Inglaterra para educarse."
    assert trial.after.governors == (2, 0, 4, 2, 6, 2, 8, 2, 8, 2)
    assert [sentence.governors[word] - 1 - word for sentence, word in trial.sides] == [2, -2]


def test_only_attested_orders_are_made_and_an_adjective_goes_by_its_own_word():
    before = "una/DET/3/det {}/ADJ/3/amod casa/NOUN/0/root"
    after = "una/DET/2/det casa/NOUN/0/root {}/ADJ/2/amod"
    evidence = [before.format("nueva"), after.format("nueva"), after.format("rural")]
    assert reorderings(after.format("nueva"), evidence) == {"una nueva casa"}
    assert reorderings(after.format("rural"), evidence) == set()
    assert reorderings(after.format("nueva"), [before.format("nueva"), *[after.format("nueva")] * 10]) == set()


def test_a_determiner_keeps_a_sound_that_it_can_precede():
    phrase = "{}/DET/4/det {}/ADJ/4/amod {}/ADJ/4/amod map/NOUN/0/root"
    evidence = [phrase.format("the", "big", "old"), phrase.format("the", "old", "big")]
    assert reorderings(phrase.format("the", "big", "old"), evidence) == {"the old big map"}
    assert reorderings(phrase.format("a", "big", "old"), evidence) == set()


def test_a_verb_that_always_comes_second_stays_second():
    verb = "VERB|VerbForm=Fin"
    sentence = f"Anna/PROPN/2/nsubj schläft/{verb}/0/root heute/ADV/2/advmod"
    subordinate = f"Sag/VERB/0/root dass/SCONJ/5/mark Anna/PROPN/5/nsubj heute/ADV/5/advmod schläft/{verb}/1/ccomp"
    assert reorderings(sentence, [sentence, subordinate]) == set()
    assert reorderings(sentence.replace("0/root", "0/ccomp"), [sentence, subordinate]) == {"Anna heute schläft"}


@pytest.mark.parametrize(
    ("subject", "upos", "after"),
    [
        ("She", "PRON", "Today she left."),
        ("I", "PRON", "Today I left."),
        ("Mary", "PROPN", "Today Mary left."),
        ("CEOs", "NOUN", "Today CEOs left."),
        ("she", "PRON", "today she left."),
    ],
)
def test_the_first_capital_is_mended(subject, upos, after):
    assert after in reorderings(f"{subject}/{upos}/2/nsubj left/VERB/0/root today~/ADV/2/advmod ./PUNCT/2/punct")


def test_capitals_follow_the_language():
    german = "Hunde/NOUN/2/nsubj jagen/VERB/0/root Katzen/NOUN/2/obj"
    assert "Katzen Hunde jagen" in reorderings(german)
    turkish = "Işık/NOUN/3/nsubj içeri/ADV/3/advmod sızdı/VERB/0/root"
    assert "İçeri ışık sızdı" in reorderings(turkish)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        pytest.param(
            "¿~/PUNCT/2/punct Vienes/VERB/0/root del=de/ADP/5/case el/DET/5/det sur~/NOUN/2/obl ?/PUNCT/2/punct",
            {"¿Del sur vienes?"},
            id="a multiword token, within question marks",
        ),
        pytest.param(
            "Dale=Da/VERB/0/root le/PRON/1/iobj pan/NOUN/1/obj", {"Pan dale"}, id="a clitic stays on its verb"
        ),
        pytest.param(
            "In/ADP/2/case May~/PROPN/5/obl ,/PUNCT/2/punct she/PRON/5/nsubj left~/VERB/0/root ./PUNCT/5/punct",
            {"She left, in May."},
            id="its own comma",
        ),
        pytest.param(
            "She/PRON/2/nsubj left~/VERB/0/root ,/PUNCT/2/punct sadly~/ADV/2/advmod ./PUNCT/2/punct",
            {"Sadly, she left."},
            id="the governor's comma",
        ),
        pytest.param(
            "Leyó/VERB/0/root «~/PUNCT/3/punct Niebla~/PROPN/1/obj »~/PUNCT/3/punct ./PUNCT/1/punct",
            {"«Niebla» leyó."},
            id="quotes go along",
        ),
        pytest.param("Go/VERB/0/root (~/PUNCT/3/punct now~/ADV/1/advmod )/PUNCT/3/punct", set(), id="an aside stays"),
        pytest.param(
            "Go/VERB/0/root «~/PUNCT/1/punct now~/ADV/1/advmod »/PUNCT/1/punct", set(), id="nothing leaves its quotes"
        ),
        pytest.param("well~/ADV/3/advmod -~/PUNCT/1/punct run/VERB/0/root", set(), id="a hyphen holds"),
        pytest.param(
            "Often/ADV/2/advmod take/VERB/0/root off/ADP/2/compound:prt and/CCONJ/5/cc land/VERB/2/conj",
            {"Take off often and land"},
            id="a compound is whole, and a conjunct is not passed",
        ),
        pytest.param("Nueva/ADJ/2/amod Zelanda/PROPN/0/root", set(), id="a name"),
        pytest.param("Where/ADV|PronType=Int/2/advmod go/VERB/0/root", set(), id="a question word"),
        pytest.param(
            "A/DET/2/det man/NOUN/3/nsubj came/VERB/0/root today/ADV/3/advmod from/ADP/6/case Rome/PROPN/2/nmod",
            set(),
            id="arcs that cross",
        ),
        pytest.param(
            "Try/VERB/0/root today/ADV/1/advmod to/PART/4/mark go/VERB/1/xcomp",
            {"Today try to go", "To go try today"},
            id="nothing comes to follow a clause",
        ),
        pytest.param("他~/PRON/3/nsubj 今天~/NOUN/3/obl 来~/VERB/0/root", {"今天他来", "他来今天"}, id="no spaces"),
    ],
)
def test_what_moves_and_what_stays(text, expected):
    assert reorderings(text) == expected


def check_move(before, move, after):
    """Against the definitions, with no use of the mover's own idea of a phrase."""
    n, fold = before.n_words, lambda text: text.lower().replace("i̇", "i").replace("ı", "i")
    place = [move.place(word) for word in range(n)]
    assert sorted(place) == list(range(n)) != place
    for old, new in enumerate(place):
        assert fold(after.words[new]) == fold(before.words[old])
        assert (after.relations[new], after.tags[new]) == (before.relations[old], before.tags[old])
        assert after.governors[new] == (before.governors[old] and place[before.governors[old] - 1] + 1)
    arcs = [sorted(arc) for arc in enumerate(after.governors, 1)]
    assert not any(a < c < b < d for a, b in arcs for c, d in arcs)
    tokens = [
        Counter((fold(token.form), fold(" ".join(t.words[token.start : token.end]))) for token in t.tokens)
        for t in (before, after)
    ]
    assert tokens[0] == tokens[1]
    assert [token.start for token in after.tokens[1:]] == [token.end for token in after.tokens[:-1]]
    assert len(after.written[0]) == len(before.written[0])


@st.composite
def sentences(draw):
    """Mostly without crossing arcs, and with any labels, marks, spacing and multiword tokens."""
    n = draw(st.integers(3, 9))
    governors = [0] * n

    def attach(start, end, governor):
        while start < end:
            stop = draw(st.integers(start + 1, end)) if governor else end
            head = draw(st.integers(start, stop - 1))
            governors[head] = governor
            attach(start, head, head + 1)
            attach(head + 1, stop, head + 1)
            start = stop

    attach(0, n, 0)
    leaves = [word for word in range(n) if word + 1 not in governors]
    if draw(st.integers(0, 4)) == 4:
        governors[leaves[0]] = governors[leaves[-1]]
    cells, joined = [], False
    for word, governor in enumerate(governors):
        relation = draw(st.sampled_from(["obl", "obl", "obj", "amod", "nsubj", "flat", "conj", "case", "punct"]))
        form = draw(st.sampled_from(',,"()')) if relation == "punct" else f"w{word}"
        joined = not joined and word < n - 1 and draw(st.integers(0, 7)) == 7
        form = f"t{word}={form}" if joined else form + "~" * (draw(st.integers(0, 7)) == 7)
        cells.append(f"{form}/NOUN/{governor}/{relation}")
    return tree(" ".join(cells))


@settings(max_examples=150)
@given(sentences())
def test_any_move_keeps_the_words_the_tree_and_the_tokens(sentence):
    parse = PhraseStructure(sentence)
    for move in possible_moves(parse, AnyOrder([parse])):
        check_move(sentence, move, rewrite(parse, move, Capitals([parse])))


@pytest.mark.parametrize(
    "path", ["ud-spanish-gsd-r2.7/es_gsd-ud-test.conllu", "ud-english-ewt-r2.16/en_ewt-ud-dev.conllu"]
)
def test_so_does_every_move_in_a_real_treebank(data, path):
    mover = Mover(load_treebank(data / path), seed=0)
    trials = mover.draw(mover.candidates(None), 10**6)
    assert len(trials) > 100
    for trial in trials:
        check_move(trial.before, trial.move, trial.after)
