"""`headwise trees` on every layer from an empty cache, beside one pass of the model over the same files.

python -m benchmarks.trees en_ewt-ud-dev.conllu en_ewt-ud-test.conllu
"""

import argparse
import os
import tempfile
from pathlib import Path

import headwise
from benchmarks.measure import command, one_pass, show

PASS_STEP = 3


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train")
    parser.add_argument("test")
    parser.add_argument("--model", default="google-bert/bert-base-multilingual-cased")
    parser.add_argument("--out", help="keep the result here")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        os.environ["HEADWISE_CACHE"] = folder
        out, files = options.out or Path(folder, "result"), ("--train", options.train, "--test", options.test)
        whole, memory = command("trees", options.model, *files, "--device", "cpu", "--out", out)
        result = headwise.load_result(out)
    show("the whole command", whole, "s")
    for step, taken in result.run["seconds"].items():
        show(f"  {step}", taken, "s")
    show("  its peak memory", memory, "GB", "4")
    model = headwise.load_model(options.model, device="cpu")
    trees = [tree for path in (options.train, options.test) for tree in headwise.load_treebank(path).sentences]
    fastest = one_pass(model, model.align(trees).pieces, PASS_STEP)
    show("one pass of the model over both files, from a sample", fastest, "s")
    show("  the command costs", whole / fastest, "passes", "2.5")


if __name__ == "__main__":
    main()
