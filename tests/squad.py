"""Questions in SQuAD's format."""

import json

import numpy as np

WORDS = ["the", "and", "of", "to", "in", "it", "was", "her", "on", "at"]


def entry(name, question, context, *answers, **more):
    found = [{"text": text, "answer_start": context.find(text) if text else -1} for text in answers]
    return {"context": context, "qas": [{"id": name, "question": question, "answers": found, **more}]}


def write(path, paragraphs):
    path.write_text(json.dumps({"data": [{"paragraphs": paragraphs}]}), encoding="utf-8")
    return path


def planted(n, seed, unanswerable=False):
    """The answer is the one number in a context of up to 40 short words."""
    random, paragraphs = np.random.default_rng(seed), []
    for index in range(n):
        words = random.choice(WORDS, random.integers(5, 40)).tolist()
        answers = [] if unanswerable and index % 3 == 0 else [str(random.integers(10))]
        words[(at := random.integers(len(words))) : at] = answers
        paragraphs.append(
            entry(f"question-{seed:04}-{index:04}", "How ?", " ".join(words), *answers, relation="ab"[index % 2])
        )
    return paragraphs
