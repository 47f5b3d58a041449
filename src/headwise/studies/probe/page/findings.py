"""What the tables of `headwise probe` say, in sentences."""

from collections.abc import Iterator

from headwise.report.relations import select
from headwise.report.wording import between, counted, estimate, listing, signed
from headwise.results.record import Record
from headwise.stats.ordering import unpaired_differences
from headwise.stats.verdicts import AGAINST, Verdict, judged
from headwise.studies.probe.page.results import ProbeResults

_SIGNALS = {"attention": "attention weights", "norm": "norm-weighted attention"}


def findings(record: Record) -> list[str]:
    results = ProbeResults(record)
    return [*_overall(results), *_resilience(results), *_against_heads(results), *_variants(results)]


def _overall(results: ProbeResults) -> Iterator[str]:
    main = results.uas("attention", results.signal)
    others = "".join(
        f", and of {results.uas('attention', signal)['accuracy']:.1f}% from {_SIGNALS[signal]}"
        for signal in results.record.run["model"]["signals"]
        if signal != results.signal
    )
    yield (
        f"A probe that learns one weight for each head finds the governor of {main['accuracy']:.1f}% of words "
        f"({between(main['low'], main['high'])}) from {_SIGNALS[results.signal]}{others}. {_against_offsets(results)} "
        + _against_word_blind(results)
    )
    baselines = {"random": ("", "random inputs")}
    if results.record.run["settings"]["untrained"]:
        baselines["untrained"] = results.signal, "the untrained model"
    scores = (
        f"{results.uas(probe, signal)['accuracy']:.1f}% from {name}" for probe, (signal, name) in baselines.items()
    )
    yield f"The same probe finds {listing(scores)}."


def _against_offsets(results: ProbeResults) -> str:
    """The two scores are not paired, which makes the test a cautious one."""
    rows = results.uas("offsets"), results.uas("attention", results.signal)
    value, low, high = ([row[name] for row in rows] for name in ("accuracy", "low", "high"))
    difference = unpaired_differences(["offsets", "attention"], value, low, high)
    [verdict] = judged(difference, "difference", results.tables["sentence_scores"]["key"].nunique())["verdict"]
    baseline = f"the {value[0]:.1f}% that it finds from word order alone"
    if verdict == Verdict.NONE:
        return f"There are too few test sentences to judge it against {baseline}."
    return f"With {_SIGNALS[results.signal]}, that is {AGAINST[verdict]} {baseline}."


def _against_word_blind(results: ProbeResults) -> str:
    if not results.record.run["settings"]["word_blind"]:
        return (
            "A model that sees only how many pieces the words have can beat word order too, so a lead does not yet "
            "show syntax. --word-blind tests that."
        )
    gains = select(results.tables["probe_against_controls"], control="word_blind", signal=results.signal)
    gain = judged(gains, "gain", gains["sentences"]).iloc[0]
    blind = f"the {results.uas('word_blind', results.signal)['accuracy']:.1f}% that it finds in the word-blind model"
    if gain["verdict"] == Verdict.NONE:
        return f"There is no verdict against {blind}."
    size = estimate(gain["gain"], gain["low"], gain["high"], form=signed)
    return f"It is {AGAINST[gain['verdict']]} {blind}, a difference in points of {size}."


def _variants(results: ProbeResults) -> Iterator[str]:
    tree, words, both = (
        results.uas(probe, results.signal)["accuracy"] for probe in ("attention_tree", "words", "words_tree")
    )
    yield (
        f"The probe reaches {tree:.1f}% when its answers must form a tree, {words:.1f}% when it is also given the "
        f"words' embeddings, and {both:.1f}% with both."
    )


def _against_heads(results: ProbeResults) -> Iterator[str]:
    verdicts = results.against_heads["verdict"]
    if tested := (verdicts != Verdict.NONE).sum():
        rest = len(verdicts) - tested
        yield (
            f"The probe is clearly better than the relation's best single head on {(verdicts == Verdict.ABOVE).sum()} "
            f"of {counted(tested, 'relation')}, and clearly worse on {(verdicts == Verdict.BELOW).sum()}"
            f"{f'; {rest} more cannot be judged' if rest else ''}. "
            "The head is chosen for each relation on the training set, while the probe is never told the relation."
        )
    elif len(verdicts):
        yield "No relation has enough test sentences, and a head that finds it, to judge the probe against that head."


def _resilience(results: ProbeResults) -> Iterator[str]:
    if "resilience" not in results.tables:
        return
    curves = results.table("resilience")
    tested = curves.loc[judged(curves, "gain", curves["sentences"], "gain_")["gain_verdict"] != Verdict.NONE]
    if not len(tested):
        yield "No relation has enough test sentences to judge whether it is spread over many heads."
        return
    one_way, both_ways = curves[curves["distributed"]], curves[curves["distributed_both_ways"]]
    relations, total = both_ways["relation"].unique(), counted(tested["relation"].nunique(), "relation")
    test = (
        "once the best heads are removed, the probe clearly beats guessing the governor's most common position, "
        "although no head that is left does"
    )
    if len(relations):
        row = both_ways[both_ways["relation"] == relations[0]].iloc[-1]
        left = max(row["best_head_accuracy"], row["reverse_head_accuracy"])
        yield (
            f"For {len(relations)} of {total} the information is spread over many weak heads ({listing(relations)}): "
            f"{test}. Without {counted(row['removed'], 'head')}, the probe finds {row['probe_accuracy']:.1f}% of "
            f"{row['relation']}, the best head left {left:.1f}% and that guess {row['offset_accuracy']:.1f}%."
        )
    else:
        yield f"Of {total}, none is shown to be spread over many weak heads. That would mean that, {test}."
    if (n := one_way["relation"].nunique()) > len(relations):
        yield (
            f"That count rises to {n} if each head is read only in the direction in which it was ranked. "
            "This test is weaker, since the probe reads every head in both directions."
        )
