import transformers

from tests.examples import sample_file

HEAD = transformers.AutoModel


def arguments():
    splits = {"train": sample_file("train.conllu", 0, 20), "test": sample_file("test.conllu", 45)}
    return splits | {"recipe": "published", "resilience": True, "untrained": True, "min_arcs": 20}
