"""`python -m tests.stored.make` saves each study's example, if the current format's folder lacks that study.

What is saved there stands for users' results: never change or regenerate it.
"""

import contextlib
import os
import tempfile
from pathlib import Path

from benchmarks.atlas import simulate
from headwise import load_atlas
from headwise.results import folder as folders
from headwise.studies import STUDIES
from tests.examples import example

if __name__ == "__main__":
    home = Path(__file__).resolve().with_name(f"v{folders.FORMAT}")
    for name in (name for name in STUDIES if not (home / name).exists()):
        with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
            os.environ["HEADWISE_CACHE"] = f"{scratch}/cache"
            arguments = example(name, num_hidden_layers=2, num_attention_heads=2, hidden_size=8)
            folders.save(STUDIES[name].function("model", **arguments, out="out"), home / name, {})
    if not (atlas := home / "atlas").exists():
        load_atlas(simulate(atlas, ["Czech-PUD", "Finnish-PUD", "Thai-PUD"], {"model": 3}, ["nsubj"])).draw()
        for drawing in [*atlas.rglob("*.html"), *atlas.glob("figures/*"), *atlas.glob("static/*")]:
            drawing.unlink()
