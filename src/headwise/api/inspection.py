"""`headwise inspect`."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from headwise.api.inputs import ModelLike, as_heads_result, parse_head
from headwise.api.result import Result
from headwise.api.run import Run
from headwise.corpora.limits import MAX_LINE
from headwise.corpora.text import is_encodable
from headwise.errors import HeadwiseError
from headwise.paths import StrPath
from headwise.studies.syntax.views import DIRECTIONS, check_view, choose_signal


def inspect(
    model: ModelLike,
    text: str,
    other: str | None = None,
    *,
    pair: str | Sequence[str] | None = None,
    heads: StrPath | Result | None = None,
    head: str | tuple[int, int] | None = None,
    signal: str | None = None,
    tokenizer: Any = None,
    device: str | None = None,
    out: StrPath | None = None,
) -> Result:
    """What happens in this one sentence?

    Args:
        text: the model reads it as typed.
        other: another wording, to stand beside it.
        pair: a second sentence that the model reads together with each wording, or one for each.
        heads: a result of `heads` for this model. Each head is then labelled with the relations that it finds.
        head, signal: what the page opens on, and the figures show. By default a labelled head, or else the one
            that attends most to other words, by `norm`.

    The other arguments are those of `heads`.
    """
    run = Run("inspect", out, 0)
    check_view(signal, DIRECTIONS[0])
    wordings = _wordings([text] if other is None else [text, other], pair)
    run.spare(heads)
    saved = None if heads is None else as_heads_result(heads)
    with run.timing("load"):
        loaded = run.source(model, tokenizer, device, ()).load()
        from headwise.models.typed_text import read_typed
        from headwise.studies.syntax.inspection import head_labels, inspect_text
    loaded.require_attention()
    described = loaded.describe()
    signal = choose_signal(signal, described)
    chosen = None if head is None else parse_head(head, described["layers"], described["heads"])
    run.note(*loaded.notes)
    typed = [read_typed(loaded, texts) for texts in wordings]
    if unknown := loaded.count_unknown([each.pieces for each in typed]):
        run.note(f"The tokenizer does not know all of the text: the unknown token stands in {unknown} time(s).")
    run.require_space(sum(4 * described["layers"] * described["heads"] * len(each.pieces) ** 2 for each in typed))

    tables: dict[str, pd.DataFrame] = {}
    if saved:
        _check_same_model(run, saved.run["model"], described)
        tables["labels"] = head_labels(
            saved.tables["best_heads"], saved.tables["head_scores"], saved.run["settings"]["min_arcs"]
        )
    with run.timing("pass"):
        found = {number: inspect_text(loaded, each) for number, each in enumerate(typed, 1)}
    for name in "pieces", "arcs":
        own = {number: each[name] for number, (each, _) in found.items()}
        tables[name] = pd.concat(own, names=["wording"]).reset_index("wording")
    arrays = {f"{name}_{number}": array for number, (_, each) in found.items() for name, array in each.items()}
    settings = {
        "wordings": wordings,
        "signal": signal,
        "head": "-".join(map(str, chosen or _telling_head(tables, signal))),
        "labels_from": saved and saved.run["inputs"]["treebank"]["name"],
    }
    return run.finish(described, settings, tables, arrays=arrays)


def _wordings(texts: list[str], pair: str | Sequence[str] | None) -> list[list[str]]:
    seconds = [] if pair is None else list(pair) if isinstance(pair, list | tuple) else [pair]
    if len(seconds) > len(texts):
        raise HeadwiseError("Give --pair once, or once for each wording.")
    for text in *texts, *seconds:
        if not (isinstance(text, str) and text.strip() and is_encodable(text) and len(text) <= MAX_LINE):
            raise HeadwiseError("A text is empty, far too long, or not valid text. Give a sentence in quotation marks.")
    return [[text, *map(str, seconds[at : at + 1] or seconds)] for at, text in enumerate(texts)]


def _check_same_model(run: Run, theirs: Mapping[str, Any], ours: Mapping[str, Any]) -> None:
    if any(theirs[key] != ours[key] for key in ("architecture", "layers", "heads")):
        raise HeadwiseError(f"The result given as --heads is of {theirs['name']}, whose heads are not this model's.")
    if theirs["weights"] != ours["weights"]:
        run.note(f"The labels come from {theirs['name']}, as it was with other weights or in another precision.")


def _telling_head(tables: Mapping[str, pd.DataFrame], signal: str) -> tuple[int, int]:
    targets = tables["arcs"][tables["arcs"]["signal"] == signal]
    if "labels" in tables and len(labels := tables["labels"][tables["labels"]["signal"] == signal]):
        return (
            (labels["accuracy"] - labels["offset_accuracy"]).groupby([labels["layer"], labels["head"]]).sum().idxmax()
        )
    # Heads that look next door are the sharpest, and tell the least.
    far = targets["share"].where((targets["predicted"] - targets["position"]).abs() > 1, 0)
    return far.groupby([targets["layer"], targets["head"]]).mean().idxmax()
