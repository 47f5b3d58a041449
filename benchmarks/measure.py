"""Clocks for the benchmarks. Each reports ratios within one run, since machines differ and drift."""

import os
import subprocess
import sys
import time


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def command(*arguments, processor_time=False):
    """Seconds and peak resident gigabytes of `headwise ARGUMENTS`, in a process of its own.

    A child's peak starts from its parent's, so call this before anything large is loaded.
    """
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "headwise", *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"headwise {arguments[0]} failed")
    taken = usage.ru_utime + usage.ru_stime if processor_time else time.perf_counter() - start
    return taken, usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024)


def one_pass(model, pieces, step=1):
    """Seconds for the fastest pass of the whole model, from every `step`th batch. Batches are all of about one size."""
    from headwise.models.batches import make_batch, plan_batches
    from headwise.models.capture import evaluating
    from headwise.models.kernels import FastLinear

    def run(batches):
        for batch in batches:
            model.network(**make_batch(model, pieces, batch).inputs)

    batches = plan_batches(model, pieces)
    sample = batches[step // 2 :: step]
    with evaluating(model.network), FastLinear():
        run(sample[:2])  # brings the weights into memory
        return seconds(lambda: run(sample)) * len(batches) / len(sample)


def show(name, value, unit, target=""):
    print(f"{name:<58}{value:>10,.2f} {unit:<8}{target and 'target: ' + target}", flush=True)
