"""A study's evidence → the answer that an atlas gives."""

from dataclasses import asdict

import pandas as pd

from headwise.atlases.tables import DONE, with_answers


def answer_to(question, evidence):
    rows = [asdict(score) | {"model": "m", "treebank": "t", "status": DONE} for score in evidence.scores]
    return with_answers(pd.DataFrame(rows)).set_index("measure").at[question.measures[0].name, "answer"]
