from pathlib import Path

import transformers

from tests import pairs
from tests.browser import HOSTILE

HEAD = transformers.AutoModel


def arguments():
    scored = pairs.write(Path("pairs.tsv"), [(HOSTILE[0], HOSTILE[2], 1), *pairs.rows(39)])
    return {"pairs": str(scored), "spacy": "none", "k": 2}
