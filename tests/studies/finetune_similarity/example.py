from pathlib import Path

import transformers

from tests import pairs
from tests.browser import HOSTILE

HEAD = transformers.AutoModel


def arguments():
    scored = [*pairs.rows(69), (HOSTILE[0], HOSTILE[2], 1)]
    train, test = pairs.write(Path("a.tsv"), scored[:30]), pairs.write(Path("b.tsv"), scored[30:])
    return {"train": str(train), "test": str(test), "epochs": 2, "learning_rate": 0.001}
