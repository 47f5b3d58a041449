"""Whether runs were read alike. It goes by what was done, not by what was asked for."""

from collections.abc import Mapping, Sequence
from typing import Any

from headwise.errors import quote


def readings(runs: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """A result that has no record of its reading had nothing put before the text, and was read by words."""
    records = [run.get("reading", {}) for run in runs]
    # An encoder's own special tokens are all that it needs. Of an older decoder, it is not known if it had one.
    started = [
        bool(record.get("start_token") or not run["model"].get("causal"))
        for run, record in zip(runs, records, strict=True)
    ]
    added = [record.get("start_token_added", False) for record in records]
    if not any(added) and not all(records):
        started = added
    elif len({on for run, on in zip(runs, added, strict=True) if not run["model"].get("causal")}) > 1:
        started = [bool(record.get("start_token")) for record in records]
    return [
        {
            "start token": "yes" if has_start else "no",
            "prompt": record.get("prompt"),
            "chat template": "yes" if record.get("chat") else "no",
            "spacing": record.get("spacing") or "words",
        }
        for record, has_start in zip(records, started, strict=True)
    ]


def reading_caveat(runs: Sequence[Mapping[str, Any]]) -> list[str]:
    by_run = readings(runs)
    values = {name: list(dict.fromkeys(reading[name] for reading in by_run)) for name in by_run[0]}
    differing = [
        f"{name}: {' or '.join(_shown(name, value) for value in seen)}" for name, seen in values.items() if seen[1:]
    ]
    if not differing:
        return []
    return [f"The runs were read differently ({'; '.join(differing)}), which may be the cause of any difference."]


def _shown(name: str, value: str | None) -> str:
    return "none" if value is None else quote(value) if name == "prompt" else value
