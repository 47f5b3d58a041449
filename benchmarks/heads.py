"""`headwise heads` beside a good one-sentence loop, and beside the fastest bare matrix product.

python -m benchmarks.heads es_gsd-ud-dev.conllu [--before OTHER_CHECKOUT] [--large en_ewt-ud-train.conllu]
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

import headwise
from benchmarks.measure import checkout_folder, command, seconds, show

LOOP_STEP = 4
"""The loop is timed on every fourth sentence by length. Each costs the same alone as among the rest."""
PRODUCTS = 12


def flops(config, lengths):
    """What a BERT-like model needs up to its last attention. Padding and headwise's own analysis count as waste."""
    size, inner, layers = config.hidden_size, config.intermediate_size, config.num_hidden_layers
    weights = layers * 3 * size**2 + (layers - 1) * (size**2 + 2 * size * inner)
    return sum(2 * weights * n + 4 * layers * size * n**2 for n in lengths)


def product_rates():
    """GFLOP/s of each library at its best of three: with all threads on one product, or with one on each."""
    import torch

    from headwise.models.runtime.lanes import map_in_lanes

    inputs, weight, threads = torch.randn(1024, 768), torch.randn(3072, 768), torch.get_num_threads()
    products = {
        "torch": lambda out: torch.mm(inputs, weight.T, out=out),
        "NumPy": lambda out: np.matmul(inputs.numpy(), weight.numpy().T, out=out.numpy()),
    }
    if hasattr(torch.ops.mkldnn, "_linear_pointwise"):
        products["oneDNN"] = lambda _: torch.ops.mkldnn._linear_pointwise(inputs, weight, None, "none", [], "")
    outputs = [torch.zeros(1024, 3072) for _ in range(threads)]

    def rate(product):
        def repeat(out):
            for _ in range(PRODUCTS):
                product(out)

        ways = (map, map_in_lanes)
        best = min(seconds(lambda way=way: list(way(repeat, outputs))) for way in ways for _ in range(3))
        return threads * PRODUCTS * 2e-9 * len(inputs) * weight.numel() / best

    return {name: rate(product) for name, product in products.items()}


def run_command(model, treebank, out, checkout=None):
    """Seconds, peak gigabytes, and the result."""
    taken, memory = command("heads", model, treebank, "--device", "cpu", "--out", out, checkout=checkout)
    return taken, memory, headwise.load_result(out)


def time_loop(loop, result):
    """Its seconds for the whole treebank, and the share of its predictions that are the result's."""
    words = result.tables["words"]
    sentences = np.split(np.arange(len(words)), np.flatnonzero(words["position"] == 1)[1:])
    sample = sorted(sentences, key=lambda rows: words["pieces"].to_numpy()[rows].sum())[LOOP_STEP // 2 :: LOOP_STEP]
    texts, predicted = [words["word"].to_numpy()[rows] for rows in sample], []
    loop.predict(texts[0])  # brings the weights into memory
    taken = seconds(lambda: predicted.extend(map(loop.predict, texts)))
    same = np.concatenate(predicted) == result.arrays["predictions"][np.concatenate(sample)]
    return taken * len(sentences) / len(sample), same.mean()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("treebank")
    parser.add_argument("--before", type=checkout_folder, help="another checkout of headwise, to compare with")
    parser.add_argument("--large", help="a much larger treebank, to see whether memory grows")
    parser.add_argument("--model", default="google-bert/bert-base-multilingual-cased")
    options = parser.parse_args()

    show("headwise --help, the median of five", sorted(command("--help")[0] for _ in range(5))[2], "s", "0.5")
    with tempfile.TemporaryDirectory() as folder:
        whole, memory, result = run_command(options.model, options.treebank, Path(folder, "here"))
        in_pass = result.run["seconds"]["pass"]
        show("the whole command", whole, "s")
        show("  its peak memory", memory, "GB", "2.5")
        show("  its pass", in_pass, "s")
        if options.large:
            more = run_command(options.model, options.large, Path(folder, "large"))[1]
            show(f"  more on the large treebank ({more:.2f} GB)", 100 * (more / memory - 1), "%", "20")
        if options.before:
            there, held, earlier = run_command(options.model, options.treebank, Path(folder, "there"), options.before)
            show(f"the other checkout's command ({there:.0f} s, {held:.2f} GB) takes", there / whole, "×")
            show("  its pass takes", earlier.run["seconds"]["pass"] / in_pass, "×")
            same = earlier.arrays["predictions"] == result.arrays["predictions"]
            show("  its predictions differ", 1e6 * (1 - same.mean()), "in 10⁶")

        from benchmarks.good_loop import GoodLoop

        loop, words = GoodLoop(options.model), result.tables["words"]
        lengths = words["pieces"].groupby((words["position"] == 1).cumsum()).sum()
        rate = 1e-9 * flops(loop.network.config, lengths + loop.tokenizer.num_special_tokens_to_add()) / in_pass
        rates = product_rates()
        show("the pass's rate", rate, "GFLOP/s")
        for name, bare in rates.items():
            target = "70" if bare == max(rates.values()) else ""
            show(f"  of {name}'s bare product ({bare:.0f} GFLOP/s)", 100 * rate / bare, "%", target)
        taken, same = time_loop(loop, result)
    show("the good loop, from a sample and without loading", taken, "s")
    show("  its predictions differ", 1e6 * (1 - same), "in 10⁶", "100")
    show("  the pass is faster by", taken / in_pass, "×")
    show("  the whole command is faster by", taken / whole, "×", "2")


if __name__ == "__main__":
    main()
