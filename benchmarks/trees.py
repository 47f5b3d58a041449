"""`headwise trees` on every layer from an empty cache, beside one pass of the model over the same files.

python -m benchmarks.trees en_ewt-ud-dev.conllu en_ewt-ud-test.conllu
"""

import headwise
from benchmarks.measure import one_pass, probing, show

PASS_STEP = 3


def main():
    options, whole, _ = probing(__doc__, "google-bert/bert-base-multilingual-cased", "trees")
    model = headwise.load_model(options.model, device="cpu")
    trees = [tree for path in (options.train, options.test) for tree in headwise.load_treebank(path).sentences]
    fastest = one_pass(model, model.align(trees).pieces, PASS_STEP)
    show("one pass of the model over both files, from a sample", fastest, "s")
    show("  the command costs", whole / fastest, "passes", "2.5")


if __name__ == "__main__":
    main()
