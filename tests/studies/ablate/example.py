import transformers

from tests.examples import sample_file

HEAD = transformers.AutoModelForMaskedLM


def arguments():
    return {"treebank": sample_file("trees.conllu", 45), "removed": [1, 2], "arcs": 6, "relations": ["det", "nsubj"]}
