"""Results with answers side by side, paired on their contexts."""

import pandas as pd

from headwise.answering.scores import METRICS
from headwise.corpora.questions.sheets import GROUPS
from headwise.results.record import Record
from headwise.runs.study_comparison import HEADLINE, ScoredUnits, StudyComparison, means, split_scores
from headwise.stats.bootstrap import content_key


class AnswersComparison(StudyComparison):
    of_the_corpus = ("language", "languages", "may_abstain", "templates_sha256")

    def headlines(self, record: Record) -> pd.DataFrame:
        if (groups := record.tables.get("group_scores")) is None:
            return split_scores(record)
        gap = groups.query("relation == 'all' and group == 'difference' and metric == 'f1'")
        return pd.concat([gap.assign(part="all", metric="f1_difference")[HEADLINE], split_scores(record)])

    def scored(self, record: Record) -> list[ScoredUnits]:
        answers, texts = record.tables["answers"], record.tables["contexts"].set_index("context")["text"]
        scored = []
        for split, of_split in reversed(list(answers.assign(split=answers.get("split", "all")).groupby("split"))):
            keys = {
                context: content_key(texts[context], sorted(zip(asked["question"], asked["gold"], strict=True)))
                for context, asked in of_split.groupby("context")
            }
            of_split = of_split.assign(key=of_split["context"].map(keys), part=split, count=1)
            items = [of_split.assign(metric=metric, sum=of_split[metric]) for metric in METRICS]
            if "group" in of_split:
                cases, controls = (of_split[of_split["group"] == group].set_index("match") for group in GROUPS)
                items.append(cases.assign(metric="f1_difference", sum=cases["f1"] - controls["f1"]))
            scored.append(means(split, pd.concat(items)))
        return scored
