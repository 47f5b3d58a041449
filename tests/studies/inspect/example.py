import transformers

from tests.browser import HOSTILE

HEAD = transformers.AutoModel


def arguments():
    return {"text": " ".join(HOSTILE), "other": 'a "b" \\ c', "pair": ["d"]}
