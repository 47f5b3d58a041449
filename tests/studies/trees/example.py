import transformers

from tests.examples import sample_file

HEAD = transformers.AutoModel


def arguments():
    train = [sample_file("first.conllu", 0, 10), sample_file("second.conllu", 10, 20)]
    test = [sample_file("test.conllu", 45), sample_file("other.conllu", 35, 45)]
    return {"train": train, "test": test, "rank": 8, "ranks": [2], "epochs": 1, "layer_step": 3, "untrained": True}
