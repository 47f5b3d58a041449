from pathlib import Path

import transformers

from tests.studies.reorder.grammar import language, treebank, write

HEAD = transformers.AutoModel


def arguments():
    return {"treebank": write(Path("trees.conllu"), treebank(language(40))), "relations": ["obl", "advmod"]}
