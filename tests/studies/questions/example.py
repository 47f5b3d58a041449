from pathlib import Path

import transformers

from tests import squad
from tests.browser import HOSTILE

HEAD = transformers.AutoModelForQuestionAnswering


def arguments():
    asked = [squad.entry("x", HOSTILE[0], HOSTILE[2] + " a", "a"), *squad.planted(18, 0)]
    return {"data": str(squad.write(Path("q.json"), asked)), "language": "en"}
