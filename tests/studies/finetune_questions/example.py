from pathlib import Path

import transformers

from tests import squad
from tests.browser import HOSTILE

HEAD = transformers.AutoModel


def arguments():
    asked = [*squad.planted(30, 0), squad.entry("x", HOSTILE[0], HOSTILE[2] + " a", "a")]
    train, test = squad.write(Path("a.json"), asked[:12]), squad.write(Path("b.json"), asked[12:])
    return {"train": str(train), "test": str(test), "epochs": 2}
