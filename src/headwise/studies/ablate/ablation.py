"""Does the model need the heads that find a relation? Switch them off, and see what its words cost to predict."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from headwise.corpora.treebanks.tree import Treebank
from headwise.errors import HeadwiseError
from headwise.models.hooks.hook_points import find_sites
from headwise.models.loading.task_heads import TaskModel
from headwise.models.passes.batch_loop import run_planned
from headwise.models.passes.batches import make_batch, plan_batches
from headwise.models.runtime.memory import release_freed_memory
from headwise.models.scoring.readout import Readout
from headwise.models.scoring.word_loss import word_losses
from headwise.models.tokenization.pieces import Pieces
from headwise.progress import progress
from headwise.runs.study_comparison import item_keys
from headwise.stats.random_heads import as_many_others_nearby
from headwise.studies.ablate.contrasts import loss_tables
from headwise.syntax.arcs import Arcs, items_of
from headwise.syntax.scores import Ranking, layer_and_head

MOST_CHOOSING = 1000
"""Sentences on which heads are ranked."""
NO_WORD = -9
"""No piece has this for its word."""
_CPU_BATCH_PIECES = 400
"""A relation's few sentences differ much in length, and a larger batch would be mostly padding."""


def split_for_choice(trees: Treebank, seed: int) -> tuple[Treebank, Treebank]:
    """Sentences to choose heads on, and others to score, or the choice would flatter them. An item stays whole."""
    items = items_of(trees)
    if items.count < 2:
        raise HeadwiseError("At least two sentences are needed: heads are chosen on some and scored on others.")
    drawn = np.random.default_rng(seed).permutation(items.count)[: min(MOST_CHOOSING, items.count // 2)]
    turn = {item: at for at, item in enumerate(drawn)}
    item_of = dict(zip(trees.texts, items.numbers, strict=True))
    choosing = [tree for tree in trees.sentences if item_of[tree.words] in turn]
    choosing.sort(key=lambda tree: (turn[item_of[tree.words]], tree.words))
    scored = tuple(tree for tree in trees.sentences if item_of[tree.words] not in turn)
    for_choice = replace(trees, sentences=tuple(choosing), skipped=())
    return for_choice, replace(trees, sentences=scored, set_aside=len(choosing))


def piece_bounds(pieces: Sequence[Pieces]) -> np.ndarray:
    """(word, 2): the positions of each word's first piece and its last, for all the sentences' words."""
    members = [sentence.membership() for sentence in pieces]
    return np.concatenate([np.stack([m.argmax(1), m.shape[1] - 1 - m[:, ::-1].argmax(1)], axis=1) for m in members])


def scorable_arcs(arcs: Arcs, bounds: np.ndarray) -> np.ndarray:
    """Not those whose words share a piece, as neither can be hidden from the other.

    So the later word of a scorable arc never has the first piece, which a decoder does not predict.
    """
    return (arcs.relation >= 0) & ~_share_a_piece(bounds, bounds[arcs.entry_at(arcs.governor)])


def _share_a_piece(bounds: np.ndarray, others: np.ndarray) -> np.ndarray:
    return (bounds[..., 0] <= others[..., 1]) & (others[..., 0] <= bounds[..., 1])


def sample_words(
    arcs: Arcs, bounds: np.ndarray, relation: str, most: int, causal: bool, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Arcs of the relation, and for each (its word, another relation's word in the same sentence), from 0.

    An encoder has both masked in one pass, so the other is no neighbour of the first, in the text or in the tree.
    """
    index = arcs.relations.index(relation)
    scored = np.maximum(arcs.position, arcs.governor) if causal else arcs.position
    scorable, members = scorable_arcs(arcs, bounds), arcs.members[index]
    scored_pieces, governor_pieces = bounds[arcs.entry_at(scored)], bounds[arcs.entry_at(arcs.governor)]
    chosen, words = np.sort(random.permutation(members[scorable[members]])[:most]), []
    for arc in chosen:
        sentence = arcs.sentence[arc]
        around = np.arange(arcs.starts[sentence], arcs.starts[sentence] + arcs.lengths[sentence])
        others = around[scorable[around] & ~arcs.punctuation[around]]
        others = others[~np.isin(scored[others], scored[around[arcs.relation[around] == index]])]
        others = others[~_share_a_piece(scored_pieces[others], scored_pieces[arc])]
        if not causal:
            linked = _share_a_piece(bounds[others], governor_pieces[arc])
            linked |= _share_a_piece(governor_pieces[others], bounds[arc])
            others = others[~linked & (np.abs(scored[others] - scored[arc]) > 1)]
        words.append((scored[arc] - 1, scored[random.choice(others)] - 1 if len(others) else NO_WORD))
    return chosen, np.array(words)


def finders(ranking: Ranking) -> np.ndarray:
    """The heads that find any arc, the best first. The order of the others is only the model's own."""
    return ranking.order[ranking.accuracy > 0]


def head_masks(
    order: np.ndarray, removed: Sequence[int], shape: tuple[int, int], n: int, random: np.random.Generator
) -> list[Tensor]:
    """For each k, the k best heads and then as many random ones: each (sentence, layer, head).

    Every sentence has its own draw.
    """
    draws, masks = random.random((n, *shape)), []
    for k in removed:
        best = np.isin(np.arange(shape[0] * shape[1]), order[:k]).reshape(shape)
        masks += [torch.from_numpy(best).expand(n, -1, -1), torch.from_numpy(as_many_others_nearby(best, draws))]
    return masks


@dataclass(frozen=True)
class Ablation:
    task_model: TaskModel
    arcs: Arcs
    """Of the sentences that are scored."""
    pieces: Sequence[Pieces]
    removed: Sequence[int]
    """Each k above 0."""
    means: Mapping[int, Tensor] | None
    seed: int

    def tables(self, rankings: Mapping[str, Ranking], most: int) -> dict[str, pd.DataFrame]:
        abilities = self.task_model.model.abilities
        # A relation's draws do not depend on which others are asked for.
        random = {name: np.random.default_rng([self.seed, *name.encode()]) for name in rankings}
        bounds = piece_bounds(self.pieces)
        samples = {
            name: sample_words(self.arcs, bounds, name, most, abilities.causal, random[name]) for name in rankings
        }
        total = sum(len(self.pieces[s]) for chosen, _ in samples.values() for s in self.arcs.sentence[chosen])
        model, shape, losses = self.task_model.model, (abilities.layers, abilities.heads), {}
        budget = _CPU_BATCH_PIECES if model.device.type == "cpu" else None
        find_sites(model.network)
        readout = Readout.checked(self.task_model)
        with progress("Switching heads off", total, "pieces") as bar:
            for name, (chosen, words) in samples.items():
                pieces = [self.pieces[sentence] for sentence in self.arcs.sentence[chosen]]
                masks = head_masks(finders(rankings[name]), self.removed, shape, len(chosen), random[name])
                losses[name] = np.zeros((1 + len(masks), *words.shape))
                batches = plan_batches(model, pieces, budget)
                outcomes = run_planned(model, batches, partial(self._losses, readout, pieces, words, masks))
                for rows, parts in zip(batches, outcomes, strict=True):
                    losses[name][:, rows] = np.hstack(parts)
                    bar.update(sum(len(pieces[row]) for row in rows))
                losses[name][:, words == NO_WORD] = np.nan
                release_freed_memory()
        by_arc = pd.concat(self._by_arc(name, chosen, losses[name][..., 0]) for name, (chosen, _) in samples.items())
        sentences = {name: self.arcs.rank[chosen] for name, (chosen, _) in samples.items()}
        name_of = partial(layer_and_head, layers=abilities.layer_numbers, heads=abilities.heads)
        heads = [
            (name, ranking.direction, rank + 1, *name_of(head), ranking.accuracy[rank])
            for name, ranking in rankings.items()
            for rank, head in enumerate(finders(ranking)[: max(self.removed)])
        ]
        ranked = pd.DataFrame(heads, columns=["relation", "direction", "rank", "layer", "head", "accuracy"])
        tables = loss_tables(losses, sentences, self.removed, self.seed)
        return tables | {"ablated_heads": ranked, "arc_losses": by_arc}

    def _losses(
        self, readout: Readout, pieces: list[Pieces], words: np.ndarray, masks: list[Tensor], rows: list[int]
    ) -> np.ndarray:
        batch = make_batch(self.task_model.model, pieces, rows)
        return word_losses(readout, batch, words[rows], [mask[rows] for mask in masks], self.means)

    def _by_arc(self, relation: str, chosen: np.ndarray, losses: np.ndarray) -> pd.DataFrame:
        keys = np.array(item_keys(self.arcs), dtype=object)[self.arcs.sentence[chosen]]
        arcs = pd.DataFrame({"relation": relation, "key": keys, "position": self.arcs.position[chosen]})
        return pd.concat(
            arcs.assign(removed=k, loss=losses[0], best_loss=best, random_loss=random)
            for k, best, random in zip(self.removed, losses[1::2], losses[2::2], strict=True)
        )
