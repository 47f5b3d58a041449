"""`headwise heads` on 300 sentences, with narrow random models of 32 × 32 and of 80 × 64 heads.

python -m benchmarks.many_heads TREEBANK [--before OTHER_CHECKOUT]
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import checkout_folder, command, show

SHAPES = (32, 32), (80, 64)
SENTENCES = 300
MODEL = """
import sys, torch, transformers as hf
folder, layers, heads = sys.argv[1], *map(int, sys.argv[2:])
tokenizer = hf.AutoTokenizer.from_pretrained("google-bert/bert-base-multilingual-cased")
sizes = {"num_hidden_layers": layers, "num_attention_heads": heads, "hidden_size": 256, "intermediate_size": 256}
torch.manual_seed(0)
# Larger weights than usual, or every head would attend evenly.
hf.BertModel(hf.BertConfig(vocab_size=len(tokenizer), initializer_range=0.06, **sizes)).save_pretrained(folder)
tokenizer.save_pretrained(folder)
"""


def run_heads(model, treebank, out, checkout=None):
    """The seconds of the whole command and of its steps, and its peak gigabytes."""
    options = "--limit", SENTENCES, "--device", "cpu", "--out", out
    taken, memory = command("heads", model, treebank, *options, checkout=checkout)
    return json.loads((out / "run.json").read_text(encoding="utf-8"))["seconds"] | {"whole": taken}, memory


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("treebank")
    parser.add_argument("--before", type=checkout_folder, help="another checkout, to run on the smaller model")
    options, times = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as folder:
        for layers, heads in SHAPES:
            model, out = Path(folder, f"{layers}x{heads}"), Path(folder, f"result of {layers}x{heads}")
            subprocess.run([sys.executable, "-c", MODEL, model, str(layers), str(heads)], check=True)
            taken, memory = run_heads(model, options.treebank, out)
            times.append(taken)
            show(f"{layers} × {heads} heads, the whole command", taken["whole"], "s")
            show("  its peak memory", memory, "GB", "3")
            show(
                f"  its analysis against its pass ({taken['pass']:.0f} s)", taken["analysis"] / taken["pass"], "×", "1"
            )
            show("  its page", (out / "report.html").stat().st_size / 1e6, "MB", "8")
            if options.before and (layers, heads) == SHAPES[0]:
                earlier, held = run_heads(model, options.treebank, Path(folder, "before"), options.before)
                show(f"  the other checkout's command ({held:.2f} GB) takes", earlier["whole"] / taken["whole"], "×")
                show("  its analysis against its pass", earlier["analysis"] / earlier["pass"], "×")
    fewer, more = times
    show("five times the heads cost, in the whole command", more["whole"] / fewer["whole"], "×", "6")
    work = [steps["pass"] + steps["analysis"] for steps in times]
    show("  in the pass and the analysis", work[1] / work[0], "×")


if __name__ == "__main__":
    main()
