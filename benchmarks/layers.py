"""`headwise layers` from an empty cache, beside one pass of the model and beside encoding anew for every probe.

python -m benchmarks.layers en_ewt-ud-train.conllu en_ewt-ud-dev.conllu
"""

from functools import partial

import headwise
from benchmarks.measure import one_pass, probing, seconds, show

SAMPLED_BATCHES = 8
PASS_STEP = 3


def time_the_model(name, train, test):
    """Seconds for the fastest pass over both files, and for a plain pass over `train` in random batches of 32."""
    import numpy as np

    from headwise.models.hooks.capture import evaluating
    from headwise.models.passes.batches import make_batch

    model = headwise.load_model(name, device="cpu")
    training, testing = (model.align(headwise.load_treebank(path).texts).pieces for path in (train, test))

    def run(batches):
        for batch in batches:
            model.network(**make_batch(model, training, batch).inputs)

    fastest = one_pass(model, training + testing, PASS_STEP)
    shuffled = np.random.default_rng(0).choice(len(training), (SAMPLED_BATCHES, 32)).tolist()
    with evaluating(model.network):
        return fastest, seconds(partial(run, shuffled)) * len(training) / (32 * SAMPLED_BATCHES)


def main():
    options, whole, result = probing(__doc__, "google-bert/bert-base-uncased", "layers", "--task", "dependencies")
    fastest, plain_epoch = time_the_model(options.model, options.train, options.test)
    show("one pass of the model over both files, from a sample", fastest, "s")
    show("  the command costs", whole / fastest, "passes", "3.5")
    summary = result.tables["layer_summary"].iloc[0]
    probes, share = (
        result.run["model"]["layers"] + 1,
        summary.train_targets / (summary.train_targets + summary.dev_targets),
    )
    again = plain_epoch * share * probes * summary.epochs
    show(f"encoding anew for {probes} probes × {summary.epochs} epochs, estimated", again / 3600, "h")
    show("  the command is faster by", again / whole, "×")


if __name__ == "__main__":
    main()
