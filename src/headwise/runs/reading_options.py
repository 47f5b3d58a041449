"""From a study's options to how its texts are read. Importing this module is cheap."""

from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Literal

from headwise.errors import HeadwiseError
from headwise.models.tokenization.reading import Reading

if TYPE_CHECKING:
    from headwise.corpora.corpus import Corpus

OPTIONS = ("start_token", "prompt", "chat", "spacing")


def reading_of(arguments: Mapping[str, Any], corpora: "Iterable[Corpus]") -> Reading:
    """From the arguments of a study's function, and all the corpora that its model will read."""
    from headwise.corpora.io.limits import MAX_LINE
    from headwise.corpora.io.text import is_encodable, nfc

    prompt = arguments.get("prompt") or None
    if prompt and not (isinstance(prompt, str) and prompt.strip() and is_encodable(prompt) and len(prompt) <= MAX_LINE):
        raise HeadwiseError("The prompt is blank, far too long, or not valid text. Give it in quotation marks.")
    corpora = list(corpora)
    # Its spaces and line breaks are meant, so it is only composed. A corpus with no counts has met no reader.
    if prompt and arguments.get("normalize", all(corpus.normalized or not corpus.cleaned for corpus in corpora)):
        prompt = nfc(prompt)
    spacing = choose_spacing(arguments["spacing"], corpora) if "spacing" in arguments else None
    return Reading(arguments.get("start_token", "auto"), prompt, bool(arguments.get("chat")), spacing)


def choose_spacing(asked: str, corpora: "Iterable[Corpus]") -> Literal["words", "written"]:
    """One choice for all the corpora of a run, whatever the model. Text that has every space is read by `words`."""
    if not (sentences := [sentence for corpus in corpora for sentence in corpus.sentences]):
        raise TypeError("The spacing depends on the corpora: name them to Run.source.")
    recorded = [sentence for sentence in sentences if sentence.tokens]
    if asked != "auto":
        return "written" if asked == "written" and recorded else "words"
    unspaced = sum(start <= end for sentence in recorded for (_, end), (start, _) in pairwise(sentence.written[1]))
    return "written" if 2 * unspaced > sum(len(sentence.words) - 1 for sentence in sentences) else "words"
