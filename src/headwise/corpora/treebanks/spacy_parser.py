"""Plain text → trees, by a spaCy pipeline."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from headwise.errors import HeadwiseError, require_extra
from headwise.progress import progress


def load_parser(name: str, exclude: Sequence[str]) -> Any:
    require_extra("spacy", "--spacy")
    import spacy

    try:
        pipeline = spacy.load(name, exclude=list(exclude))
    except (OSError, ValueError, ImportError) as error:
        raise HeadwiseError(f"spaCy cannot load {name!r}. Get it with: python -m spacy download {name}") from error
    if not any("token.dep" in pipeline.get_pipe_meta(part).assigns for part in pipeline.pipe_names):
        raise HeadwiseError(f"The spaCy pipeline {name!r} has no parser.")
    return pipeline


def parsed_lines(pipeline: Any, path: Path, lines: Sequence[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """As CoNLL-U, each with the number of the line that it came from. The parser may cut a line into sentences."""
    with progress(f"Parsing {path.name}", len(lines), "lines") as bar:
        documents = pipeline.pipe(" ".join(text.split()) for _, text in lines)
        for (number, _), document in zip(lines, documents, strict=True):
            for count, sentence in enumerate(document.sents, 1):
                yield number, f"# sent_id = {number}.{count}"
                yield from ((number, _row(word, sentence.start - 1)) for word in sentence)
                yield number, ""
            bar.update()


def _row(word: Any, before: int) -> str:
    governor, relation = (0, "root") if word.head == word else (word.head.i - before, word.dep_)
    fields = word.i - before, word.text, word.lemma_, word.pos_, word.tag_, str(word.morph), str(governor), relation
    return "\t".join(str(field or "_") for field in (*fields, "", "" if word.whitespace_ else "SpaceAfter=No"))
