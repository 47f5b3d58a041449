"""Each study on its usual input and on ten times as much, with a small random model so that the rest shows."""

import argparse
import gzip
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import command

MODELS = """
import sys, torch, transformers as hf
config = hf.BertConfig(hidden_size=32, num_hidden_layers=2, num_attention_heads=4, intermediate_size=64)
for name, kind in ("lm", hf.BertForMaskedLM), ("qa", hf.BertForQuestionAnswering):
    torch.manual_seed(0)
    kind(config).save_pretrained(f"{sys.argv[1]}/{name}")
    hf.AutoTokenizer.from_pretrained("google-bert/bert-base-uncased").save_pretrained(f"{sys.argv[1]}/{name}")
"""


def read(path):
    path = path if path.exists() else path.with_name(path.name + ".gz")
    return (gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()).decode()


def write_inputs(data, folder, times):
    """Each copy has a number in every sentence, so that nothing is found in a cache or taken for a repeat."""
    ewt, articles = data / "ud-english-ewt-r2.16", json.loads(read(data / "xquad/xquad.en.json"))["data"]
    for split in "train", "dev", "test":
        with (folder / f"{split}.conllu").open("w", encoding="utf-8") as file:
            text = read(ewt / f"en_ewt-ud-{split}.conllu")
            file.writelines(re.sub(r"(?m)^1\t[^\t]*", rf"\g<0>{n}", text) for n in range(times))
        rows = [line.split("\t") for line in read(data / f"stsbenchmark/sts-{split}.csv").split("\n") if line]
        lines = [f"{n} {row[5]}\t{row[6]}\t{row[4]}\n" for n in range(times) for row in rows]
        (folder / f"{split}.tsv").write_text("".join(["sentence1\tsentence2\tscore\n", *lines]), encoding="utf-8")
    paragraphs = [
        p | {"context": f"{p['context']} {n}"} for n in range(times) for a in articles for p in a["paragraphs"]
    ]
    (folder / "questions.json").write_text(json.dumps({"data": [{"paragraphs": paragraphs}]}))


def commands(lm, qa, folder, times):
    train, dev, test = (folder / f"{split}.conllu" for split in ("train", "dev", "test"))
    asked, once = folder / "questions.json", ["--epochs", 1]
    return {
        "heads": ["heads", lm, dev],
        "compare": ["compare", *[folder.with_name("1") / "heads"] * 10 * times],
        "probe": ["probe", lm, "--train", dev, "--test", test],
        "layers": ["layers", lm, "--task", "pos", "--train", train, "--test", dev, *once],
        "finetune-similarity": ["finetune", "similarity", lm, "--train", folder / "train.tsv", *once],
        "clusters": ["clusters", lm, folder / "test.tsv", "--spacy", "none"],
        "finetune-questions": ["finetune", "questions", lm, "--train", asked, *once],
        "questions": ["questions", qa, "--data", asked],
        "ablate": ["ablate", lm, dev, "--removed", "1,2,4"],
        "inspect": ["inspect", lm, "the old map shows every port " * 8 * times],
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of corpora that the tests use")
    parser.add_argument("studies", nargs="*", help="by default all; compare needs heads")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        os.environ |= {"HEADWISE_CACHE": str(home / "cache"), "OMP_NUM_THREADS": "1"}
        subprocess.run([sys.executable, "-c", MODELS, home], check=True)
        runs = {}
        for times in 1, 10:
            (home / str(times)).mkdir()
            write_inputs(options.data, home / str(times), times)
            runs[times] = commands(home / "lm", home / "qa", home / str(times), times)
        for study in options.studies or runs[1]:
            (time, memory), (longer, more) = (
                command(*runs[n][study], "--out", home / str(n) / study, processor_time=True) for n in runs
            )
            report = (home / "10" / study / "report.html").stat().st_size / 1e6
            print(
                f"{study:<22}{time:5.0f} s → {longer:4.0f} s ({longer / time:.1f}×)   {memory:.2f} GB → {more:.2f} GB"
                f"   report {report:.1f} MB",
                flush=True,
            )
            shutil.rmtree(home / "cache", ignore_errors=True)


if __name__ == "__main__":
    main()
