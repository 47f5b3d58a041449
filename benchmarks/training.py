"""A small masked model, trained from scratch with the callback: its curves, and what the callback costs.

pip install tensorboard
python -m benchmarks.training EWT_FOLDER BLIMP_FOLDER OUT [STEPS]

The cost is that of measuring the heads, in passes of the model over the same sentences.
"""

import sys
from pathlib import Path

import altair as alt
import pandas as pd
import transformers
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import headwise
from benchmarks.measure import one_pass, seconds, show
from headwise.models.loading.model_source import source_of

CURVES = {
    "train/loss": "training loss",
    "eval/heads/uas": "heads/uas",
    "eval/heads/gain": "heads/gain",
    "eval/judge/accuracy": "judge/accuracy",
}


def train(texts, treebank, pairs, out, steps):
    tokenizer = transformers.AutoTokenizer.from_pretrained("google-bert/bert-base-uncased")
    tokenizer = tokenizer.train_new_from_iterator(texts, 4000)
    sizes = {"hidden_size": 128, "intermediate_size": 512, "num_hidden_layers": 4, "num_attention_heads": 4}
    config = transformers.RoFormerConfig(
        vocab_size=len(tokenizer), attention_probs_dropout_prob=0, hidden_dropout_prob=0, **sizes
    )
    transformers.set_seed(0)
    pieces = [piece for ids in tokenizer(texts)["input_ids"] for piece in ids]
    arguments = transformers.TrainingArguments(
        out,
        max_steps=steps,
        per_device_train_batch_size=32,
        learning_rate=1e-3,
        warmup_steps=steps // 20,
        logging_steps=steps // 40,
        save_strategy="no",
        report_to="tensorboard",
        disable_tqdm=True,
    )
    trainer = transformers.Trainer(
        transformers.RoFormerForMaskedLM(config),
        arguments,
        transformers.DataCollatorForLanguageModeling(tokenizer, mlm_probability=0.2),
        [{"input_ids": pieces[start : start + 32]} for start in range(0, len(pieces) - 32, 32)],
        processing_class=tokenizer,
    )
    options = {"treebank": treebank, "pairs": pairs, "scoring": "target"}
    trainer.add_callback(headwise.training_callback(trainer, every=steps // 20, **options))
    show(f"{steps:,} steps with the callback", seconds(trainer.train) / 60, "min")
    trainer.save_model()
    return trainer.model, tokenizer


def draw(out):
    events = EventAccumulator(str(next(Path(out).rglob("events.*")))).Reload()
    rows = [(title, event.step, event.value) for tag, title in CURVES.items() for event in events.Scalars(tag)]
    table = pd.DataFrame(rows, columns=["curve", "step", "value"])
    print(table.pivot(index="step", columns="curve", values="value").dropna(subset="heads/uas").round(1))
    chart = alt.Chart(table, width=170, height=130).mark_line(color="#0072b2")
    chart = chart.encode(alt.X("step").axis(tickCount=4), alt.Y("value").title(None).scale(zero=False))
    chart = chart.facet(alt.Column("curve").title(None).sort(list(CURVES.values())))
    chart.resolve_scale(x="independent", y="independent").save(Path(out, "curves.png"), scale_factor=1.5)


def cost(name, network, tokenizer, treebank):
    measure, model = (
        headwise.tracker(network, tokenizer=tokenizer, treebank=treebank),
        source_of(network, tokenizer, None).load(),
    )
    passing = one_pass(model, model.align(treebank.sentences).pieces)
    show(f"{name}: measuring the heads", seconds(measure) / passing, "passes", "1.3")


if __name__ == "__main__":
    ewt, blimp, out, *steps = sys.argv[1:]
    texts = [tree.written[0] for tree in headwise.load_treebank(f"{ewt}/*train*").sentences]
    dev = headwise.load_treebank(f"{ewt}/*dev*")
    pairs = headwise.load_minimal_pairs(f"{blimp}/determiner_noun_agreement_*", limit=100)
    network, tokenizer = train(texts, dev, pairs, out, int(steps[0]) if steps else 4000)
    draw(out)
    cost("the small model", network, tokenizer, dev)
    name = "google-bert/bert-base-uncased"
    bert = transformers.AutoModel.from_pretrained(name), transformers.AutoTokenizer.from_pretrained(name)
    cost("BERT-base", *bert, dev.first(500))
