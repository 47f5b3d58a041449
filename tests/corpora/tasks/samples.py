"""Small invented files in each format, and ways to read them."""

import json
from pathlib import Path

from headwise.corpora.tasks import load_task


def conllu(*rows):
    """A sentence from comments and space-separated rows, whose last columns may be left off."""
    lines = (
        row if row.startswith("#") else "\t".join((row.split() + ["_"] * 10)[: max(10, len(row.split()))])
        for row in rows
    )
    return "\n".join(lines) + "\n\n"


def mentions(*words, comments=()):
    """A sentence from `word` or `word brackets`. A word that begins with `~` is an empty node."""
    rows, count = [], 0
    for word in words:
        form, _, brackets = word.partition(" ")
        count += not form.startswith("~")
        number = f"{count}.1" if form.startswith("~") else count
        rows.append(f"{number} {form} _ X _ _ _ _ _ {'Entity=' + brackets if brackets else '_'}")
    return conllu(*comments, *rows)


def jsonl(*records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def ratings(*rows):
    """SPR2's table, from the arguments of `line` for each row."""

    def line(split, number, predicate, begin, end, phrase, name, response, applicable="yes", protocol="spr2"):
        sentence = f"en-ud-{split}.conllu {number}"
        return [protocol, split, sentence, predicate, phrase, begin, end, name, response, applicable, 5]

    header = "Protocol Split Sentence.ID Pred.Token Arg.Phrase Arg.Tokens.Begin Arg.Tokens.End Property"
    table = [[*header.split(), "Response", "Applicable", "Sent.Grammatical"], *(line(*row) for row in rows)]
    return "".join("\t".join(map(str, fields)) + "\n" for fields in table)


TREEBANK = conllu(
    "# sent_id = owls",
    "1-2 Zoë's",
    "1 Zoë Zoë PROPN _ Number=Sing 3 nmod:poss",
    "2 's 's PART _ _ 1 case",
    "3 owls owl NOUN _ Gender[psor]=Fem,Masc|Number=Plur 4 nsubj",
    "4 hoot hoot VERB _ Tense=Pres 0 root",
    "4.1 hoot hoot VERB _ Number=Dual",
    "5 . . PUNCT _ _ 4 punct",
) + conllu("1 Hush hush INTJ _ _ 0 root")

TREES = """\
(ROOT
  (S
    (NP-SBJ-1 (NNP Zoë) (NN
      owl-LRB-s-RRB-))
    (VP (VBD tried) (S (NP-SBJ (-NONE- *-1)) (VP (VB hooting))))
    (. .)))

(TOP (INTJ=2 (UH Hush)))
"""

IOB = """\
# sent_id = trip
#\u00a0text = Zoë Ray saw Oslo O
1\tZoë\tB-PER\t-\tann
2\tRay\tI-PER\t-\tann
3\tsaw\tO\t-\t-
4\tOslo\tB-LOC\tB-ORG\tann

1\tHush\tO\t-\t-
"""

DECLARATION = "# global.Entity = GRP-etype-infstat"
DOCUMENT = mentions(
    "Zoë (1-person-new)", "fed", "her (2-animal-new(1-person)", "owl 2)", "mice (3-animal)",
    comments=["# newdoc id = one", DECLARATION],
) + mentions("It (2-animal)", "slept")  # fmt: skip

PROPOSITIONS = conllu(
    "1 Zoë _ PROPN _ _ 2 nsubj _ _ _ ARG0 ARG0",
    "2 tried _ VERB _ _ 0 root _ _ try.01 V _",
    "3 giving _ VERB _ _ 2 xcomp _ _ give_up.07 ARG1 V",
    "4 up _ ADP _ _ 3 compound _ _ _ _ C-V",
) + "# propbank = no-up\n1\tHush\t_\tINTJ\t_\t_\t0\troot\t_\t_\t\t\n"  # fmt: skip

RELATIONS = """\
1\t"Zoë's "old" <e1>tea pot</e1>, 3.5 kg, is in a<e2>box</e2>."
Content-Container(e1,e2)
Comment: not <e1>tea</e1>

2\t"<e2>Owls</e2> like <e1>dusk</e1>"
Other
Comment:
"""

JSONL = jsonl(
    {"text": "Zoë fed owls", "targets": [{"span1": [0, 1], "span2": [1, 3], "label": ["b", "a", "b"]}]},
    {"text": "Hush now", "targets": [{"span1": [1, 2], "span2": [0, 1], "label": "a"}], "info": {}},
)

EWT = conllu("1 Hush") + conllu("1 Zoë", "2 's", "3 owl", "4 ate", "5 mice")
RATINGS = ratings(
    *(
        (split, 2, 3, 0, 2, "zoë &#39;s owl", name, response)
        for split in ("train", "dev", "test")
        for name, response in (("volition", 5), ("sentient", 2))
    )
)

SAMPLES = {
    "pos": TREEBANK,
    "Number": TREEBANK,
    "dependencies": TREEBANK,
    "constituents": TREES,
    "entities": IOB,
    "coreference": DOCUMENT,
    "roles": PROPOSITIONS,
    "relations": RELATIONS,
    "proto-roles": RATINGS,
    "mine": JSONL,
}


def write(path: Path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)  # ext4 waits for the disk whenever a file is written over
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def write_ewt(folder, content=EWT):
    for split in ("train", "dev", "test"):
        write(folder / "ewt" / f"en-ud-{split}.conllu", content)
    return folder / "ewt"


def load(folder, name, content, **options):
    """The task with `content` as its train and its test file, named so as to hide the format."""
    if name == "proto-roles" and "text" not in options:
        options["text"] = write_ewt(folder)
    return load_task(name, train=write(folder / "a", content), test=write(folder / "b", content), **options)


def summary(corpus):
    """Each sentence as its text and its targets, a target as its spans followed by its labels."""
    return [
        (" ".join(example.words), [(*target.spans, *target.labels) for target in example.targets])
        for example in corpus.sentences
    ]


def read(folder, name, content, **options):
    return summary(load(folder, name, content, **options).train)
