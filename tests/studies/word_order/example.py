"""For the package in examples/word_order."""

import transformers

from tests.examples import sample_file

HEAD = transformers.AutoModelForMaskedLM


def arguments():
    return {"treebank": sample_file("trees.conllu", 25), "relations": ["det", "amod"]}
