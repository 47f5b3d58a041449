"""`headwise features` on one feature, beside one pass of the model over the treebank; and the cost of a second one.

python -m benchmarks.features es_gsd-ud-dev.conllu --second it_pud-ud-test.conllu
"""

import tempfile
from argparse import ArgumentParser
from pathlib import Path

import headwise
from benchmarks.measure import command, one_pass, show

PASS_STEP = 3


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("treebank")
    parser.add_argument("--second", help="another treebank, which is run alone and together with the first")
    parser.add_argument("--model", default="google-bert/bert-base-multilingual-cased")
    parser.add_argument("--limit", type=int, default=1000)
    options, flags = parser.parse_known_args()
    flags += ["--feature", "Number", "--limit", options.limit, "--device", "cpu"]

    def run(*treebanks):
        with tempfile.TemporaryDirectory() as folder:
            named = [word for treebank in treebanks for word in ("--treebank", treebank)]
            whole, memory = command("features", options.model, *named, *flags, "--out", Path(folder, "result"))
            return whole, memory, headwise.load_result(Path(folder, "result")).run["seconds"]

    whole, memory, steps = run(options.treebank)
    if options.second:
        *_, of_second = run(options.second)
        _, memory_of_both, of_both = run(options.treebank, options.second)
    model = headwise.load_model(options.model, device="cpu")
    trees = headwise.load_treebank(options.treebank, limit=options.limit).sentences
    fastest = one_pass(model, model.align(trees).pieces, PASS_STEP)

    show(f"one pass of the model over {len(trees):,} sentences, from a sample", fastest, "s")
    show("the whole command", whole, "s")
    show("  it costs", whole / fastest, "passes", "5")
    for step, taken in steps.items():
        show(f"    {step}", taken / fastest, "passes")
    show("  its peak memory", memory, "GB", "3")
    if options.second:
        alone, together = work_of(steps) + work_of(of_second), work_of(of_both)
        show("two treebanks without transfer, over the two alone", together / alone, "times", "1")
        show("  transfer, for each direction in another treebank", of_both["transfer"] / 2 / fastest, "passes")
        show("  their peak memory", memory_of_both, "GB", "3")


def work_of(seconds):
    return sum(taken for step, taken in seconds.items() if step not in ("load", "transfer"))


if __name__ == "__main__":
    main()
