from pathlib import Path

import transformers

from tests.browser import HOSTILE
from tests.examples import sample_file

HEAD = transformers.AutoModel


def arguments():
    sample_file("train.conllu", 0, 20), sample_file("test.conllu", 45)
    task = 'kind = "dependencies"\ntrain = "train.conllu"\ntest = "test.conllu"\n'
    Path("tasks.toml").write_text(f'[tasks."{HOSTILE[0]}"]\n{task}')
    return {"tasks": "tasks.toml", "epochs": 3, "seeds": 2, "control_task": True}
