"""A study's evidence → the answer that an atlas gives."""

from dataclasses import asdict

import pandas as pd

from headwise.atlases.tables import with_answers
from headwise.runs.evidence import DONE


def answer_to(question, evidence):
    rows = [asdict(score) | {"model": "m", "treebank": "t", "status": DONE, "reason": ""} for score in evidence.scores]
    return with_answers(pd.DataFrame(rows)).set_index("measure").at[question.measures[0].name, "answer"]
