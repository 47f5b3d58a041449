"""Clocks for the benchmarks. Each reports ratios within one run, since machines differ and drift."""

import os
import subprocess
import sys
import tempfile
import time
from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path

import headwise


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def command(*arguments, processor_time=False, checkout=None):
    """Seconds and peak resident gigabytes of `headwise ARGUMENTS`, in a process of its own.

    A child's peak starts from its parent's, so call this before anything large is loaded.
    With `checkout`, it runs the headwise of that folder.
    """
    start = time.perf_counter()
    variables = os.environ | ({"PYTHONPATH": str(Path(checkout, "src").resolve())} if checkout else {})
    words = [sys.executable, "-m", "headwise", *map(str, arguments)]
    process = subprocess.Popen(words, stdout=subprocess.DEVNULL, env=variables)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"headwise {arguments[0]} failed")
    taken = usage.ru_utime + usage.ru_stime if processor_time else time.perf_counter() - start
    return taken, usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024)


def probing(description, model, study, *flags):
    """Runs a study on the command line's two files, from an empty cache. Gives the options, seconds and result."""
    parser = ArgumentParser(description=description)
    parser.add_argument("train")
    parser.add_argument("test")
    parser.add_argument("--model", default=model)
    parser.add_argument("--out", help="keep the result here")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["HEADWISE_CACHE"] = folder
        out, files = options.out or Path(folder, "result"), ("--train", options.train, "--test", options.test)
        whole, memory = command(study, options.model, *flags, *files, "--device", "cpu", "--out", out)
        result = headwise.load_result(out)
    show("the whole command", whole, "s")
    for step, taken in result.run["seconds"].items():
        show(f"  {step}", taken, "s")
    show("  its peak memory", memory, "GB", "4")
    return options, whole, result


def checkout_folder(text):
    if not Path(text, "src/headwise").is_dir():
        raise ArgumentTypeError(f"{text} is not a checkout of headwise")
    return Path(text)


def one_pass(model, pieces, step=1):
    """Seconds for the fastest pass of the whole model, from every `step`th batch. Batches are all of about one size."""
    from headwise.models.hooks.capture import evaluating
    from headwise.models.passes.batch_loop import run_planned
    from headwise.models.passes.batches import make_batch, plan_batches
    from headwise.models.runtime.kernels import FastLinear

    def run(batch):
        with evaluating(model.network), FastLinear():
            model.network(**make_batch(model, pieces, batch).inputs)

    batches = plan_batches(model, pieces)
    sample = batches[step // 2 :: step]
    list(run_planned(model, sample[:2], run))  # brings the weights into memory
    return seconds(lambda: list(run_planned(model, sample, run))) * len(batches) / len(sample)


def show(name, value, unit, target=""):
    print(f"{name:<58}{value:>10,.2f} {unit:<8}{target and 'target: ' + target}", flush=True)
