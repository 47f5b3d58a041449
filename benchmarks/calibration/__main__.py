"""python -m benchmarks.calibration [--runs N] [NAME…]"""

import argparse
import pkgutil
from importlib import import_module

from benchmarks import calibration

if __name__ == "__main__":
    every = [module.name for module in pkgutil.iter_modules(calibration.__path__) if module.name != "__main__"]
    parser = argparse.ArgumentParser()
    parser.add_argument("names", nargs="*", default=every)
    parser.add_argument("--runs", type=int, help="by default each module's own number")
    asked = parser.parse_args()
    for name in asked.names:
        module = import_module(f"benchmarks.calibration.{name}")
        runs = asked.runs or getattr(module, "RUNS", 200)
        for measure, share in module.run(runs, 0).items():
            print(f"{name}, {runs} runs: {measure}: {share:.3f}", flush=True)
