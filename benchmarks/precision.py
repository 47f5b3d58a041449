"""What half precision does to `judge`, and whether the check on loading refuses the right models.

python -m benchmarks.precision BLIMP [MODEL…] [--sample 1000]

Each model is scored in float32, and then in bfloat16 and float16 with the check set aside.
"""

import argparse
import math
from unittest.mock import patch

import numpy as np

import headwise
from headwise.errors import NotFinite
from headwise.models.loading.model_source import source_of
from headwise.models.scoring import precision
from headwise.models.scoring.language_model import language_model
from headwise.models.tokenization.reading import Reading

MODELS = ("EleutherAI/pythia-70m", "openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs")
    parser.add_argument("models", nargs="*", default=MODELS)
    parser.add_argument("--sample", type=int, default=1000)
    options = parser.parse_args()
    pairs, most_error = headwise.load_minimal_pairs(options.pairs), precision.MOST_ERROR
    print("model | precision | accuracy | judgements changed (%) | error on these pairs | error in the check | outcome")
    for name in options.models:
        full = headwise.judge(name, pairs, sample=options.sample).tables["judgements"]
        print(f"{name} | float32 | {100 * full['correct'].mean():.1f}", flush=True)
        for dtype in "bfloat16", "float16":
            model = headwise.load_model(headwise.Checkpoint(name, dtype=dtype))
            try:
                with patch.object(precision, "MOST_ERROR", math.inf):
                    checked = precision.rounding_error(
                        language_model(source_of(model, None, None).read_as(Reading("auto")))
                    )
                    half = headwise.judge(model, pairs, sample=options.sample).tables["judgements"]
            except NotFinite:
                print(f"{name} | {dtype} | | | | | refused: not finite", flush=True)
                continue
            changed = 100 * (half["correct"] != full["correct"]).mean()
            error = np.sqrt(((half["margin"] - full["margin"]) ** 2).mean())
            figures = f"{100 * half['correct'].mean():.1f} | {changed:.1f} | {error:.2f} | {checked:.2f}"
            print(f"{name} | {dtype} | {figures} | {'refused' if checked > most_error else 'accepted'}", flush=True)


if __name__ == "__main__":
    main()
