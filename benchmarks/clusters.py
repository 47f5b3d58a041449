"""`headwise clusters` from an empty cache and from a full one, beside one pass of the model over the pairs.

python -m benchmarks.clusters sts-test.csv
"""

import argparse
import os
import tempfile
from pathlib import Path

import headwise
from benchmarks.measure import command, one_pass, show


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs")
    parser.add_argument("--model", default="google-bert/bert-base-uncased")
    parser.add_argument("--out", help="keep the autoencoder's result here")
    options = parser.parse_args()

    def clusters(folder, name, *flags, out=None):
        os.environ["HEADWISE_CACHE"] = str(Path(folder, name))
        out = out or Path(folder, "result")
        whole, memory = command("clusters", options.model, options.pairs, *flags, "--device", "cpu", "--out", out)
        show(" ".join(["headwise clusters", *flags]), whole, "s")
        for step, taken in headwise.load_result(out).run["seconds"].items():
            show(f"  {step}", taken, "s")
        show("  its peak memory", memory, "GB", "4")
        return whole

    with tempfile.TemporaryDirectory() as folder:
        full = clusters(folder, "one", out=options.out)
        clusters(folder, "one", "--algorithm", "spectral", "--k", "3")
        fast = clusters(folder, "another", "--reducer", "fast")

    from headwise.models.passes.pairs import align_pairs

    model = headwise.load_model(options.model, device="cpu")
    texts = [(pair.first, pair.second) for pair in headwise.load_pairs(options.pairs).sentences]
    taken = one_pass(model, align_pairs(model, texts).pieces)
    show("one pass of the model", taken, "s")
    show("  the autoencoder's command costs", full / taken, "passes", "8")
    show("  the fast reducer's command costs", fast / taken, "passes", "1.5")


if __name__ == "__main__":
    main()
