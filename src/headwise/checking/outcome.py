"""What `check` returns. Importing this module is cheap."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from headwise.progress import printable

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class Check:
    """What was found of a model, and of its tokenizer on a text.

    Attributes:
        findings: sentences on the model and on the text.
        studies: a row for each study: `works` (`yes`, `no` or `unknown`), `memory_gb` and `why`.
        tokenization: counts of `words`, `pieces`, `split_words`, `shared_words`, `unknown_words`, `unknown_pieces`,
            `byte_pieces` and `too_long` sentences, with `pieces_per_word` and the `spacing`. Empty without a text.
        worst_words: the commonest with the unknown token, and those with most pieces. None without a text.
    """

    findings: list[str]
    studies: "pd.DataFrame"
    tokenization: dict[str, float | str] = field(default_factory=dict)
    worst_words: "pd.DataFrame | None" = None

    @property
    def tables(self) -> "dict[str, pd.DataFrame]":
        tables = {"studies": self.studies, "worst_words": self.worst_words}
        return {name: table for name, table in tables.items() if table is not None and len(table)}

    def __repr__(self) -> str:
        tables = (table.to_string(index=False, na_rep="").splitlines() for table in self.tables.values())
        blocks = [f"- {finding}" for finding in self.findings], *tables
        return "\n\n".join("\n".join(map(printable, lines)) for lines in blocks)
