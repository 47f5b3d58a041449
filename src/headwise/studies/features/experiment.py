"""The experiment on each treebank: what is learnt from its words, and the edited runs on its minimal pairs."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from headwise.agreement.words import FEATURES, Word
from headwise.corpora.treebanks.tree import Treebank
from headwise.errors import NotApplicable
from headwise.models.model import Model
from headwise.models.tokenization.reading import Tally
from headwise.progress import rounds
from headwise.studies.features import edits
from headwise.studies.features.classifier import Classified, classify
from headwise.studies.features.directions import (
    Direction,
    Opposition,
    as_long_as,
    commonest_opposition,
    direction_of,
    learn_direction,
)
from headwise.studies.features.effects import EditName, PairScores
from headwise.studies.features.leace import Eraser, erasers_of
from headwise.studies.features.pairs import PairDrawer, PairSample
from headwise.studies.features.passes import Edit, PairScorer, mean_states
from headwise.studies.features.treebanks import Prepared
from headwise.studies.features.words import MarkedWords

MOST_EDITED_LAYERS = 12
"""By default. The cost of steering grows with the layers that are edited times the model's depth."""


@dataclass
class Steered:
    """All the edited runs on one feature's pairs."""

    scores: PairScores
    other_feature: str
    """The one whose direction was a control, if there is any."""
    at_target: dict[str, Direction]
    """By construction, where it has enough further pairs."""
    transferred: dict[str, PairScores] = field(default_factory=dict)
    """By the treebank whose direction was applied."""
    harmed: dict[str, PairScores] = field(default_factory=dict)
    """Another feature's pairs after this one was erased."""


class TreebankExperiment:
    def __init__(
        self, model: Model, scorer: PairScorer, prepared: Prepared, layers: Sequence[int], size: int, seed: int
    ) -> None:
        self.prepared, self.label, self.layers, self.seed = prepared, prepared.label, layers, seed
        self.size, self.edited = size, list(layers[:-1])
        """After the last layer no word can reach another."""
        self._model, self._score, self.drawer = model, scorer, PairDrawer(model, prepared)
        # For all features, whichever are studied: the others' pairs show the harm of an erasure.
        self.samples = self.drawer.samples(size)
        self._steered_keys = set[str]().union(*(sample.keys for sample in self.samples.values()))
        as_written = replace(model, reading=replace(model.reading, spacing="written"))
        self.alignment = as_written.align([tree for tree, _ in prepared.learning])
        self.classified: dict[str, Classified] = {}
        self.oppositions: dict[str, Opposition] = {}
        self.directions: dict[Opposition, Direction] = {}
        self.unedited: dict[str, PairScores] = {}
        self.steered: dict[str, Steered] = {}
        self.gaps: list[tuple[str, str, str]] = []
        """The feature, what it lacks, and the cause."""
        self._erasers: dict[str, list[list[Eraser]]] = {}
        self._cue_states: dict[str, list[np.ndarray]] = {}

    def as_read(self) -> tuple[Treebank, Tally]:
        """The sentences to learn from that the model can read, and the counts of their pieces."""
        treebank = self.prepared.treebank.only([tree for tree, _ in self.prepared.learning])
        return treebank.without(self.alignment.refused), self.alignment.tally()

    def read_words(self) -> MarkedWords:
        """One pass serves every feature."""
        read = [entry for at, entry in enumerate(self.prepared.learning) if at not in self.alignment.refused]
        words, spans, is_apart = list[Word](), [], []
        for (tree, marked), pieces in zip(read, self.alignment.pieces, strict=True):
            located = [(w, np.flatnonzero((pieces.word <= w.index) & (w.index <= pieces.last_word))) for w in marked]
            found = [(word, places) for word, places in located if len(places)]
            words += [word for word, _ in found]
            spans.append([places for _, places in found])
            is_apart += [self.prepared.item_of[tree.id] not in self._steered_keys] * len(found)
        states = mean_states(self._model, self.alignment.pieces, spans, self.layers)
        return MarkedWords(words, states, np.array(is_apart, dtype=bool))

    def learn(self, marked: MarkedWords, features: Sequence[str], elsewhere: Collection[Opposition]) -> None:
        """`elsewhere`: what the other treebanks steer, for which this one may lend a direction."""
        for feature in FEATURES:
            sample = self.samples.get(feature)
            if opposition := sample.opposition if sample else commonest_opposition(marked, feature):
                self.oppositions[feature] = opposition
        for opposition in dict.fromkeys([*self.oppositions.values(), *elsewhere]):
            sample = self.samples.get(opposition.feature)
            if direction := direction_of(marked, opposition, controllers=sample.controllers if sample else ()):
                self.directions[opposition] = direction
        for feature in features:
            try:
                self.classified[feature] = classify(marked, feature, self.seed)
            except NotApplicable as cause:
                self.gaps.append((feature, "encoding", str(cause)))
            if gap := self._why_not_steered(feature):
                self.gaps.append((feature, *gap))
            else:
                self._erasers[feature] = erasers_of(marked, self.oppositions[feature], len(self.edited), self.seed)

    def steer_and_erase(self) -> None:
        for feature, erasers in rounds(self._erasers.items()):
            sample, at_target = self.samples[feature], self.directions_at_target(self.samples[feature])
            other = next((o for o in self.oppositions.values() if o.feature != feature and o in self.directions), None)
            planned: dict[EditName, Edit] = {}
            for at, layer in enumerate(self.edited):
                planned |= self._at_controller(sample.opposition, self.directions[sample.opposition], at, other)
                planned |= self._at_target(sample.opposition, at_target, at) if at_target else {}
                planned |= self._erasures(erasers, feature, layer)
            found = Steered(self._scores(sample, planned, "Steering"), other.feature if other else "", at_target)
            strongest = found.scores.strongest("erased", self.edited)
            for name, others in self.samples.items():
                if name != feature and self._unedited(name).prefers_the_right_form():
                    erasures = self._erasures(erasers, name, strongest)
                    found.harmed[name] = self._scores(others, erasures, "Erasing")
            self.steered[feature] = found

    def transfer(self, sources: Sequence["TreebankExperiment"], *, every_layer: bool) -> None:
        """Unless in `every_layer`, in the one where this treebank's own direction does most."""
        for feature, found in self.steered.items():
            sample, planned = self.samples[feature], dict[tuple[str, EditName], Edit]()
            layers = self.edited if every_layer else [found.scores.strongest("controller", self.edited)]
            lenders = [source for source in sources if source is not self and sample.opposition in source.directions]
            for source in lenders:
                for layer in layers:
                    direction = source.directions[sample.opposition]
                    pushes = self._at_controller(sample.opposition, direction, self.edited.index(layer))
                    planned |= {(source.label, name): edit for name, edit in pushes.items()}
            if planned:
                before, after = self._score(sample.pairs, planned, f"Transferring {feature}")
                for source in lenders:
                    own = {name: scores for (label, name), scores in after.items() if label == source.label}
                    found.transferred[source.label] = PairScores(sample.pairs, before, own, self.seed)

    def _why_not_steered(self, feature: str) -> tuple[str, str] | None:
        """What is lacking, and the cause."""
        if feature not in self.samples:
            return "pairs", self.drawer.shortfall(feature)
        opposition = self.samples[feature].opposition
        if opposition not in self.directions:
            return "direction", (
                f"Too few nouns or pronouns outside the steered sentences differ only in {feature}="
                f"{opposition.first} or {opposition.second} to learn a direction."
            )
        scores = self._unedited(feature)
        if not scores.prefers_the_right_form():
            return "preference", (
                f"The model does not clearly prefer the agreeing form (it chooses it in {scores.accuracy().value:.0f}% "
                f"of {len(scores.pairs)} pairs), so there is no preference to change."
            )
        return None

    def _unedited(self, feature: str) -> PairScores:
        if feature not in self.unedited:
            self.unedited[feature] = self._scores(self.samples[feature], {}, "Scoring")
        return self.unedited[feature]

    def _scores(self, sample: PairSample, planned: Mapping[EditName, Edit], step: str) -> PairScores:
        before, after = self._score(sample.pairs, planned, f"{step} {sample.opposition.feature}")
        return PairScores(sample.pairs, before, after, self.seed)

    def directions_at_target(self, sample: PairSample) -> dict[str, Direction]:
        """Each construction has its own, since a verb's position need not carry the feature as a determiner's does."""
        directions = {}
        for construction in dict.fromkeys(pair.construction for pair in sample.pairs):
            if not (pairs := self.drawer.further(sample, construction, self._steered_keys)):
                continue
            places = [[np.array([pair.place])] for pair in pairs]
            states = mean_states(self._model, [pair.pieces for pair in pairs], places, self.layers)
            controllers, values = [pair.violation.site.controller for pair in pairs], [pair.value for pair in pairs]
            if direction := learn_direction(states, controllers, values, sample.opposition, construction):
                directions[construction] = direction
        return directions

    def _at_controller(
        self, opposition: Opposition, direction: Direction, at: int, other: Opposition | None = None
    ) -> dict[EditName, Edit]:
        vector = edits.toward_other_value(opposition, direction.vectors[at])
        vectors = {
            "controller": vector,
            "random": edits.at_random(vector, self.seed),
            "reverse": edits.reversed_(vector),
        }
        if other:
            scaled = as_long_as(self.directions[other].vectors[at], direction.vectors[at])
            vectors["other"] = edits.toward_other_value(opposition, scaled)
        layer = self.layers[at]
        return {(kind, layer): Edit(layer, edits.push("controller", vector)) for kind, vector in vectors.items()}

    def _at_target(self, opposition: Opposition, directions: Mapping[str, Direction], at: int) -> dict[EditName, Edit]:
        """`direct` adds the same vector after the last layer, where it can act only on the output embeddings."""
        constructions = {pair.construction for pair in self.samples[opposition.feature].pairs}
        nothing = np.zeros(self._model.width, np.float32)
        by_construction = dict.fromkeys(constructions, nothing) | {
            name: d.vectors[at] for name, d in directions.items()
        }
        vector, layer = edits.toward_other_value(opposition, by_construction), self.layers[at]
        return {
            ("target", layer): Edit(layer, edits.push("target", vector)),
            ("target random", layer): Edit(layer, edits.push("target", edits.at_random(vector, self.seed))),
            ("direct", layer): Edit(self._model.depth, edits.push("target", vector)),
        }

    def _erasures(self, erasers: Sequence[Sequence[Eraser]], feature: str, layer: int) -> dict[EditName, Edit]:
        """For the pairs of `feature`, which need not be the one that is erased."""
        pairs, at = self.samples[feature].pairs, self.edited.index(layer)
        if feature not in self._cue_states:
            states = mean_states(self._model, [p.pieces for p in pairs], [p.cue for p in pairs], self.edited)
            self._cue_states[feature] = np.split(states, np.cumsum([len(pair.cue) for pair in pairs[:-1]]), axis=1)
        cues = {pair: states[at] for pair, states in zip(pairs, self._cue_states[feature], strict=True)}
        of_feature, of_random_label = erasers[at]
        return {
            ("erased", layer): Edit(layer, edits.erase(of_feature, cues)),
            ("erased random", layer): Edit(layer, edits.erase(of_random_label, cues)),
        }
