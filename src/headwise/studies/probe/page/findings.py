"""What the tables of `headwise probe` say, in sentences."""

from collections.abc import Iterator

from headwise.report.wording import between, counted, listing
from headwise.results.record import Record
from headwise.studies.probe.page.results import ProbeResults


def findings(record: Record) -> list[str]:
    results = ProbeResults(record)
    return [*_overall(results), *_against_heads(results), *_resilience(results)]


def _overall(results: ProbeResults) -> Iterator[str]:
    main = results.uas("attention", results.signal)
    others = "".join(
        f", and {results.uas('attention', signal)['accuracy']:.1f}% from {signal}"
        for signal in results.record.run["model"]["signals"]
        if signal != results.signal
    )
    yield (
        f"A weighted sum of all heads finds the governor of {main['accuracy']:.1f}% of words from the {results.signal} "
        f"signal ({between(main['low'], main['high'])}){others}."
    )
    baselines = {"offsets": ("", "word order alone"), "random": ("", "random inputs")}
    if results.record.run["settings"]["untrained"]:
        baselines["untrained"] = results.signal, "the untrained model"
    found = (
        f"{results.uas(probe, signal)['accuracy']:.1f}% from {name}" for probe, (signal, name) in baselines.items()
    )
    yield f"The same probe finds {listing(found)}."
    tree, words, both = (
        results.uas(probe, results.signal)["accuracy"] for probe in ("attention_tree", "words", "words_tree")
    )
    yield (
        f"Decoded to a well-formed tree it reaches {tree:.1f}%. "
        f"Told which words it is looking at, it reaches {words:.1f}%, or {both:.1f}% as a tree."
    )


def _against_heads(results: ProbeResults) -> Iterator[str]:
    rows = results.table("probe_against_heads", signal=results.signal)
    if len(rows):
        yield (
            f"The probe is clearly better than the best single head on {(rows['low'] > 0).sum()} of "
            f"{counted(len(rows), 'relation')}, and clearly worse on {(rows['high'] < 0).sum()}. "
            "The head is chosen for each relation; the probe is never told the relation."
        )


def _resilience(results: ProbeResults) -> Iterator[str]:
    if "resilience" not in results.record.tables:
        return
    curves = results.table("resilience")
    above = curves[curves["gain_low"] > 0]
    one_way, both_ways = above[above["distributed"]], above[above["distributed_both_ways"]]
    if not len(one_way):
        yield "For no relation does the probe clearly beat the most common offset once the heads that do are removed."
        return
    yield (
        f"For {one_way['relation'].nunique()} of {counted(curves['relation'].nunique(), 'relation')} the knowledge "
        "looks spread out: with the best heads removed, no head that is left beats the most common offset, "
        "yet the probe clearly does."
    )
    relations = both_ways["relation"].unique()
    text = (
        "The probe also reads each head in the other direction. Once that is counted, "
        f"this holds for {listing(relations) or 'none of them'}."
    )
    if len(relations):
        row = both_ways[both_ways["relation"] == relations[0]].iloc[-1]
        left = max(row["best_head_accuracy"], row["reverse_head_accuracy"])
        text += (
            f" With {counted(row['removed'], 'head')} gone, the probe finds {row['probe_accuracy']:.1f}% of "
            f"{row['relation']}, the best head left {left:.1f}% and the offset {row['offset_accuracy']:.1f}%."
        )
    yield text
