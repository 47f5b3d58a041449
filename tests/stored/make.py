"""`python -m tests.stored.make` saves each study's example, if the current format's folder lacks that study.

What is saved there stands for users' results: never change or regenerate it.
"""

import contextlib
import os
import tempfile
from pathlib import Path

import transformers

from benchmarks.atlas import simulate
from headwise import load_atlas, load_result, training_callback
from headwise.results import folder as folders
from headwise.studies import STUDIES
from tests import tiny
from tests.examples import example, sample_file
from tests.sentences import load_sample
from tests.studies.judge.example import NOUNS, agreement_rows, write_pairs

SIZES = {"num_hidden_layers": 2, "num_attention_heads": 2, "hidden_size": 8}


def training_run():
    tokenizer = tiny.tokenizer("wordpiece")
    trainer = transformers.Trainer(
        tiny.network("bert", transformers.AutoModelForMaskedLM, **SIZES),
        transformers.TrainingArguments(
            "run", max_steps=4, logging_steps=1, learning_rate=0.01, report_to="none", save_strategy="no", use_cpu=True
        ),
        transformers.DataCollatorForLanguageModeling(tokenizer),
        [tokenizer(" ".join(words)) for words in load_sample("en").texts],
        processing_class=tokenizer,
    )
    pairs, treebank = write_pairs("minimal.csv", agreement_rows(NOUNS[:4])), sample_file("en.conllu", stop=40)
    trainer.add_callback(training_callback(trainer, pairs=pairs, treebank=treebank, every=2))
    trainer.train()
    return load_result("run/headwise")


if __name__ == "__main__":
    home = Path(__file__).resolve().with_name(f"v{folders.FORMAT}")
    for name in (name for name in STUDIES if not (home / name).exists()):
        with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
            os.environ["HEADWISE_CACHE"] = f"{scratch}/cache"
            arguments = example(name, **SIZES)
            folders.save(STUDIES[name].function("model", **arguments, out="out"), home / name, {})
    if not (home / "training").exists():
        with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
            folders.save(training_run(), home / "training", {})
    if not (atlas := home / "atlas").exists():
        load_atlas(simulate(atlas, ["Czech-PUD", "Finnish-PUD", "Thai-PUD"], {"model": 3}, ["nsubj"])).draw()
        for drawing in [*atlas.rglob("*.html"), *atlas.glob("figures/*"), *atlas.glob("static/*")]:
            drawing.unlink()
