"""A small run of every study. `python -m tests.stored.make` saves those that the current format's folder lacks.

What is saved there stands for users' results: never change or regenerate it.
"""

import contextlib
import os
import tempfile
from pathlib import Path

import transformers

import headwise
from headwise.corpora.treebank import load_sample
from headwise.results import folder as folders
from tests import pairs, squad, tiny
from tests.trees import write


def small_runs():
    """Writes the inputs into the working folder. Each run takes `out`."""
    english, sizes = load_sample("en"), {"num_hidden_layers": 2, "num_attention_heads": 2, "hidden_size": 8}
    tiny.save("model", auto=transformers.AutoModelForMaskedLM, **sizes)
    tiny.save("answerer", auto=transformers.AutoModelForQuestionAnswering, **sizes)
    write(Path("all.conllu"), english)
    trees = {"train": write(Path("train.conllu"), english.first(12)), "test": "test.conllu"}
    write(Path("test.conllu"), english.without(dict.fromkeys(range(74), "")))
    scored, asked = pairs.write(Path("pairs.tsv"), pairs.rows(24)), squad.write(Path("q.json"), squad.planted(10, 0))
    Path("t.toml").write_text('[[templates]]\nrelation = "det"\nquestion = "Which {governor}?"\n')

    def compare(out):
        return headwise.compare([headwise.heads(name, "test.conllu") for name in ("model", "answerer")], out=out)

    return {
        "heads": lambda out: headwise.heads("model", "test.conllu", min_arcs=4, out=out),
        "probe": lambda out: headwise.probe(
            "model", **trees, recipe="published", resilience=True, min_arcs=12, out=out
        ),
        "layers": lambda out: headwise.layers(
            "model", headwise.load_task("dependencies", **trees), epochs=2, control_task=True, out=out
        ),
        "finetune_similarity": lambda out: headwise.finetune_similarity("model", train=scored, epochs=2, out=out),
        "clusters": lambda out: headwise.clusters("model", scored, spacy="none", k=2, out=out),
        "finetune_questions": lambda out: headwise.finetune_questions("model", train=asked, epochs=2, out=out),
        "questions": lambda out: headwise.questions("answerer", treebank="all.conllu", templates="t.toml", out=out),
        "ablate": lambda out: headwise.ablate("model", "train.conllu", removed=[1, 2], arcs=3, out=out),
        "inspect": lambda out: headwise.inspect("model", "=1+1 is NA", "null", out=out),
        "compare": compare,
    }


if __name__ == "__main__":
    home = Path(__file__).resolve().with_name(f"v{folders.FORMAT}")
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        os.environ["HEADWISE_CACHE"] = f"{scratch}/cache"
        for study, run in small_runs().items():
            if not (home / study).exists():
                folders.save(run(f"out/{study}"), home / study, {})
