import transformers

import headwise
from tests import tiny
from tests.studies.judge.test_judge import spanish


def test_a_lexicon_is_among_the_settings_by_its_name_without_its_folder(tmp_path):
    lexicon = tmp_path / "forms.tsv"
    lexicon.write_text("comer\tcomen\tV;IND;PRS;3;PL\ncomer\tcome\tV;IND;PRS;3;SG\n")
    network = tiny.network("llama", transformers.AutoModelForCausalLM)
    result = headwise.judge(network, treebank=spanish(tmp_path), lexicon=lexicon, tokenizer=tiny.tokenizer("bare"))
    assert result.run["settings"]["lexicon"] == "forms.tsv"
