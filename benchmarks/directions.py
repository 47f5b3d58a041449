"""Which direction for number does a model use? Other ways to learn it, beside the one of `headwise features`.

Each is applied to the same subject-verb pairs, at the subject and at the verb's position.
"""

from argparse import ArgumentParser
from dataclasses import replace

import numpy as np
import pandas as pd

from headwise.corpora.treebanks.treebank import load_treebank
from headwise.models.loading.model_source import source_of
from headwise.models.scoring.language_model import language_model
from headwise.models.tokenization.reading import Reading
from headwise.runs.copies import Copies
from headwise.studies.features import edits
from headwise.studies.features.directions import USUAL, as_long_as, cosine, difference_of_means, direction_of
from headwise.studies.features.effects import PairScores
from headwise.studies.features.experiment import TreebankExperiment
from headwise.studies.features.passes import Edit, PairScorer
from headwise.studies.features.treebanks import prepare
from headwise.studies.features.words import value_of

NUMBER = USUAL["Number"]


def of_nouns(marked):
    """By name, the directions (layer, unit) from all nouns at once and from those of each case."""
    nouns = marked.having("Number", NUMBER.values, ["NOUN"])
    is_plural = np.array([value_of(marked.words[index].cell, "Number") == "Plur" for index in nouns])
    found = {
        "nouns, within case and gender": direction_of(marked, NUMBER).vectors,
        "nouns, pooled": difference_of_means(marked.states[:, nouns], is_plural, [()] * len(nouns)),
    }
    cases = np.array([value_of(word.cell, "Case") for word in marked.words])
    for case in sorted(set(cases[nouns]) - {""}):
        if direction := direction_of(replace(marked, is_apart=marked.is_apart & (cases == case)), NUMBER, ["NOUN"]):
            found[f"nouns, {case}"] = direction.vectors
    return found


def compare_directions(experiment, score, marked, options):
    sample = experiment.samples["Number"]
    nouns = direction_of(marked, NUMBER, controllers=sample.controllers)
    verbs = direction_of(marked, NUMBER, ["VERB"])
    position = experiment.directions_at_target(sample)["subject-verb"]
    if options.cases:
        directions, layers = of_nouns(marked), {"controller": options.subject_layers}
    else:
        directions = {"nouns": nouns.vectors, "verbs": verbs.vectors, "verb's position": position.vectors}
        layers = {"controller": options.subject_layers, "target": options.verb_layers}
    planned = {}
    for place, numbers in layers.items():
        own = nouns.vectors if place == "controller" else position.vectors
        for name, vectors in directions.items():
            # Between parts of speech, only where a direction points is at issue.
            vectors = vectors if options.cases else as_long_as(vectors, own)
            for layer in numbers:
                vector = edits.toward_other_value(NUMBER, vectors[layer])
                planned[place, name, layer] = Edit(layer, edits.push(place, vector))
    scores = PairScores(sample.pairs, *score(sample.pairs, planned, "Steering"), 0)
    effects = pd.Series({edit: scores.effect(edit) for edit in planned})
    print(f"\n{experiment.label}: the effect on {len(sample.pairs)} pairs, by layer")
    shown = effects.map(lambda effect: "{:.2f} ({:.2f} to {:.2f})".format(effect.value, *effect.interval))
    print(shown.unstack(fill_value="").to_string())
    lengths = {f"length of {name}": np.linalg.norm(vectors, axis=1) for name, vectors in directions.items()}
    cosines = {f"cosine of nouns with {name}": cosine(nouns.vectors, vectors) for name, vectors in directions.items()}
    for name, other in ("verbs", verbs), ("verb's position", position):
        cosines[f"ceiling with {name}"] = np.sqrt(nouns.reliability * other.reliability)
    print(pd.DataFrame(lengths | cosines).T.iloc[:, ::2].round(2).to_string(), flush=True)


def main():
    def numbers(text):
        return [int(number) for number in text.split(",")]

    parser = ArgumentParser(description=__doc__)
    parser.add_argument("treebanks", nargs="+")
    parser.add_argument("--model", default="google-bert/bert-base-multilingual-cased")
    parser.add_argument("--cases", action="store_true", help="compare the nouns' cases, and not nouns with verbs")
    parser.add_argument("--subject-layers", type=numbers, default=[2, 6])
    parser.add_argument("--verb-layers", type=numbers, default=[10])
    parser.add_argument("--sentences", type=int, default=300)
    parser.add_argument("--sample", type=int, default=48)
    options = parser.parse_args()
    task_model = language_model(source_of(options.model, None, None).read_as(Reading("auto")))
    model, score = task_model.model, PairScorer(task_model)
    treebanks = [load_treebank(path) for path in options.treebanks]
    settings = {"construction": "subject-verb", "lexicon": None, "sentences": options.sentences, "seed": 0}
    for prepared in prepare(treebanks, Copies(), features=["Number"], **settings):
        experiment = TreebankExperiment(model, score, prepared, range(model.depth + 1), options.sample, 0)
        compare_directions(experiment, score, experiment.read_words(), options)


if __name__ == "__main__":
    main()
