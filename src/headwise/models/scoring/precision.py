"""Whether a model in half precision still judges sentences as it does in float32.

That differs from model to model: some carry values so large that half precision rounds away what tells words apart.
"""

from typing import TYPE_CHECKING

import numpy as np

from headwise.errors import HeadwiseError, is_out_of_memory
from headwise.models.hooks.capture import evaluating
from headwise.models.hooks.self_check import checking
from headwise.models.runtime.float32 import InFloat32, is_half
from headwise.models.scoring import Scorer
from headwise.models.scoring.texts import read_texts

if TYPE_CHECKING:
    from headwise.models.loading.task_heads import TaskModel

MOST_ERROR = 0.4
"""In nats. `benchmarks/precision.py` measures how many judgements an error of a given size changes."""

# Rounding alike cancels in what two sentences begin with, so some differ early and some late.
_PAIRS = (
    "The baker (sells|sell) bread to the school.",
    "(These|This) lamps were made in a small town.",
    "Our neighbours have (painted|paint) their fence again.",
    "The girl who owns the goats (is|are) asleep.",
    "Martha taught (herself|himself) to swim.",
    "(No|The) sailor has ever seen that island.",
    "The letters on the desk (belong|belongs) to me.",
    "(He|Him) carried the ladder up the hill.",
    "We know (what|that) the judge wrote yesterday.",
    "There (are|is) several reasons to wait.",
    "A storm (damaged|arrived) the roof of the barn.",
    "(Many|Much) children dislike cold soup.",
    "The pilots blamed (themselves|itself) for the delay.",
    "Which road (did|does) they take last winter?",
    "The window was (broken|broke) by a branch.",
    "(Every|All) student needs a sharp pencil.",
    "My uncle wants (to|that) sell his boat.",
    "Those (horses|horse) never cross the river.",
    "The nurse (can|cans) help you tomorrow.",
    "(An|A) old clock stood in the hall.",
    "Daniel is (taller|tallest) than his sister.",
    "The farmers (were|was) counting their sheep.",
    "She put the (keys|quickly) under the mat.",
    "(Who|Whose) left the gate open last night?",
    "The museum has not (opened|opening) yet.",
    "Two (women|woman) were mending the nets.",
    "It (seems|tries) that the train is late.",
    "(They|Them) found a wallet near the station.",
    "The cook tasted the sauce and (smiled|smiling).",
    "Most of the guests (have|has) gone home.",
    "Peter asked (whether|which) we liked the film.",
    "(Does|Do) your brother play the violin?",
)


def rounding_error(task_model: "TaskModel") -> float | None:
    """How far half precision moves the margin of a minimal pair from that in float32, as a root mean square in nats.

    None if the model cannot be run in float32, as some quantised layers cannot, or can read none of the pairs.
    """
    pairs = [_sentences(pair) for pair in _PAIRS]
    read, _ = read_texts(task_model.model, (text for pair in pairs for text in pair))
    pieces = [read[text].pieces for pair in pairs if all(text in read for text in pair) for text in pair]
    if not pieces:
        return None
    scorer = Scorer(task_model)

    def margins() -> np.ndarray:
        with checking():
            sums = np.array([np.nansum(of_text) for of_text in scorer(pieces, description="Checking the precision")])
        return sums[::2] - sums[1::2]

    half = margins()
    try:
        with evaluating(task_model.network, eager=True), InFloat32():  # flash attention has no float32
            full = margins()
    except (RuntimeError, TypeError, ValueError, AssertionError) as error:
        if is_out_of_memory(error):
            raise
        return None
    return float(np.sqrt(np.mean((half - full) ** 2)))


def check_precision(task_model: "TaskModel") -> tuple[str, ...]:
    """Refuses a precision that would change the judgements. Gives a note if that cannot be told."""
    if not is_half(task_model.network):
        return ()
    name, dtype = task_model.model.name, str(task_model.network.dtype).removeprefix("torch.")
    error = rounding_error(task_model)
    if error is None:
        return (f"{name} could not be compared with itself in float32, so it is not known what {dtype} changes.",)
    if error > MOST_ERROR:
        raise HeadwiseError(
            f"The precision {dtype} spoils the scores of {name}: it moves the difference between the two sentences of "
            f"a minimal pair by about {error:.2f} nats, and at most {MOST_ERROR} is accepted. Use --dtype float32, "
            "with --device-map auto if the memory is short. For a model in memory, call model.float()."
        )
    return ()


def _sentences(pair: str) -> tuple[str, str]:
    before, _, rest = pair.partition("(")
    words, _, after = rest.partition(")")
    good, bad = words.split("|")
    return before + good + after, before + bad + after
