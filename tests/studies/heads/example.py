import transformers

from tests.examples import sample_file

HEAD = transformers.AutoModel


def arguments():
    return {"treebank": sample_file("trees.conllu", 30), "min_arcs": 20}
