"""`headwise heads` beside the plain one-sentence loop and beside a bare matrix product.

python -m benchmarks.heads es_gsd-ud-dev.conllu --large en_ewt-ud-train.conllu
"""

import argparse
import tempfile

import headwise
from benchmarks.measure import command, seconds, show

LOOP_STEP = 5
"""The loop is timed on every fifth sentence by length. Each costs the same alone as among the rest."""


def flops(model, pieces):
    """What a BERT-like model needs up to its last attention. Padding and headwise's own analysis count as waste."""
    config = model.network.config
    size, inner, layers = config.hidden_size, config.intermediate_size, config.num_hidden_layers
    weights = layers * 3 * size**2 + (layers - 1) * (size**2 + 2 * size * inner)
    return sum(2 * weights * len(own) + 4 * layers * size * len(own) ** 2 for own in pieces)


def time_in_process(name, path):
    import torch

    from headwise.models.kernels import linear
    from headwise.studies.heads.analysis import read_heads
    from tests import plain

    model, treebank = headwise.load_model(name, device="cpu"), headwise.load_treebank(path)
    inputs, weight = torch.randn(1024, 768), torch.randn(3072, 768)

    def rate(product):
        return 100 * 2e-9 * 1024 * weight.numel() / seconds(lambda: [product(inputs, weight).shape for _ in range(100)])

    products = {"torch's matrix product": lambda x, w: x @ w.T, "the fastest product at hand": linear}
    before = {name: rate(product) for name, product in products.items()}
    fast = seconds(lambda: read_heads(model, treebank, model.align(treebank.texts), seed=0))
    rates = {name: (before[name] + rate(product)) / 2 for name, product in products.items()}
    own_rate = 1e-9 * flops(model, model.align(treebank.texts).pieces) / fast
    show("the pass", fast, "s")
    show("  its rate", own_rate, "GFLOP/s")
    for (name, other), target in zip(rates.items(), ("85", ""), strict=True):
        show(f"  of {name} ({other:.0f} GFLOP/s)", 100 * own_rate / other, "%", target)

    model.network.config._attn_implementation = "eager"
    sample = sorted(treebank.texts, key=len)[LOOP_STEP // 2 :: LOOP_STEP]
    loop = seconds(lambda: [plain.predict_sentence(model.network, model.tokenizer, words) for words in sample])
    return fast, loop * len(treebank) / len(sample)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("treebank")
    parser.add_argument("--large", help="a much larger treebank, to see whether memory grows")
    parser.add_argument("--model", default="google-bert/bert-base-multilingual-cased")
    options = parser.parse_args()

    show("headwise --help, the median of five", sorted(command("--help")[0] for _ in range(5))[2], "s", "0.5")
    with tempfile.TemporaryDirectory() as folder:
        whole, memory = command("heads", options.model, options.treebank, "--device", "cpu", "--out", folder)
        show("the whole command", whole, "s")
        show("  its peak memory", memory, "GB", "2.5")
        if options.large:
            _, more = command("heads", options.model, options.large, "--device", "cpu", "--out", folder)
            show(f"  more on the large treebank ({more:.2f} GB)", 100 * (more / memory - 1), "%", "20")
    fast, loop = time_in_process(options.model, options.treebank)
    show("the plain loop, from a sample and without loading", loop, "s")
    show("  the pass is faster by", loop / fast, "×", "2.6")
    show("  the whole command is faster by", loop / whole, "×", "2")


if __name__ == "__main__":
    main()
