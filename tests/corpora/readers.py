"""Each reader of users' files, with a small file of its format."""

import csv
import io
import json

import headwise
from headwise.corpora.minimal_pairs.load import load_minimal_pairs
from headwise.corpora.questions.sheets import load_sheet
from headwise.corpora.questions.templates import load_templates
from headwise.corpora.split_list import read_documents
from headwise.corpora.treebanks.dependency_labels import read_parses
from headwise.sweeps.plan import read_plan
from tests import squad
from tests.corpora.stimuli.samples import suite
from tests.corpora.tasks import samples
from tests.corpora.tasks.samples import SAMPLES, TREEBANK, write

PAIRS = [("Sentence1", "Sentence2", "Score"), ("Zoë, at last", 'a "cat" sat', "2.5"), ("it is", "it was", "4")]
MINIMAL = [("Good", "Bad", "Distance"), ("Zoë, at last, sits", 'Zoë, at "last", sit', "5"), ("it is", "it are", "1")]
CONTRASTS = [
    ("context", "other_context", "answer", "other_answer"),
    ("Zoë, ___", '"We", ___', "is", "are"),
    ("I", "He", "am", "is"),
]
FLAT = {"context": "It was Zoë", "question": "Who?", "answers": {"text": ["Zoë"], "answer_start": [7]}}
SHEET = [
    ("match", "group", "relation", "text", "question", "answer"),
    ("1", "grandparent", "amod", "Zoë , an old owl", "What owl?", "old"),
    ("1", "control", "amod", "a red cat", "What cat?", "red"),
]
STIMULI = [
    ("Item", "Condition", "Subject", "Verb"),
    ("1", "good", 'Zoë, "at last",', "sits."),
    ("1", "bad", 'Zoë, "at last",', "sit."),
]


def table(rows, separator=","):
    csv.writer(text := io.StringIO(), delimiter=separator, lineterminator="\n").writerows(rows)
    return text.getvalue()


def squad_json(context):
    entries = [squad.entry("1", "Who?", context, context.split()[-1])]
    return json.dumps({"data": [{"paragraphs": entries}]}, indent=1, ensure_ascii=False) + "\n"


def fields(corpus, *names):
    return [tuple(getattr(record, name) for name in names) for record in corpus.sentences]


def task(name):
    def read(path, **options):
        found = samples.read(path.parent / "task", name, path.read_bytes(), **options)
        for text, targets in found:
            for start, end in (part for target in targets for part in target if isinstance(part, tuple)):
                assert 0 <= start < end <= len(text.split(" "))
            assert all(part for target in targets for part in target)
        return found

    return read


def tasks(path):
    for name in "a", "b":
        write(path.with_name(name), TREEBANK)
    return [(each.name, samples.summary(each.train)) for each in headwise.load_tasks(path)]


def trees(path, **options):
    return fields(headwise.load_treebank(path, **options), "words", "governors", "relations")


def pairs(path, **options):
    return fields(headwise.load_pairs(path, **options), "first", "second", "score")


def minimal_pairs(path, **options):
    return fields(load_minimal_pairs(path, **options), "good", "bad", "distance")


def contrasts(path, **options):
    return fields(headwise.load_contrasts(path, **options), "context", "other_context", "answer", "other_answer")


def stimuli(path, **options):
    return fields(headwise.load_stimuli(path, **options), "item", "condition", "text", "regions")


def questions(path, **options):
    return fields(headwise.load_questions(path, **options), "question", "context", "answers")


def sheet(path, **options):
    return fields(load_sheet(path, **options).questions, "question", "context", "answers")


WITH_OPTIONS = {
    "treebank": (TREEBANK, trees),
    **{name: (text, task(name)) for name, text in SAMPLES.items()},
    "csv": (table(PAIRS), pairs),
    "tsv": (table(PAIRS, "\t"), pairs),
    "pairs in JSONL": (samples.jsonl(*(dict(zip(PAIRS[0], row, strict=True)) for row in PAIRS[1:])), pairs),
    "minimal pairs": (table(MINIMAL), minimal_pairs),
    "BLiMP": (samples.jsonl(*2 * [{"sentence_good": "Zoë is", "sentence_bad": "Zoë are"}]), minimal_pairs),
    "CLAMS": ("True\tZoë is\nFalse\tZoë are\nTrue\tit is\nFalse\tit are\n", minimal_pairs),
    "contrasts": (table(CONTRASTS), contrasts),
    "stimuli": (table(STIMULI), stimuli),
    "SyntaxGym": (
        json.dumps(suite({"good": ["Zoë", "is"], "bad": ["Zoë", "are"]}), indent=1, ensure_ascii=False),
        stimuli,
    ),
    "questions": (squad_json("It was Zoë"), questions),
    "flat questions": (samples.jsonl(*2 * [FLAT]), questions),
    "sheet": (table(SHEET), sheet),
}
READERS = WITH_OPTIONS | {
    "parses": (TREEBANK, lambda path: read_parses(path, ["Zoë's owls hoot.", "Hush"])[1]),
    "splits": ("## train\n* Zoë\n\n## test\n* b\n", lambda path: read_documents(path, None)),
    "templates": ('[[templates]]\nrelation = "det"\nquestion = "¿Qué {governor}?"\n', load_templates),
    "task plan": ('[tasks."Zoë"]\nkind = "pos"\ntrain = "a"\ntest = "b"\n', tasks),
    "sweep plan": ('study = "heads"\nmodels = ["m"]\ncorpora = ["Zoë"]\n', lambda path: read_plan(path, {})),
}
