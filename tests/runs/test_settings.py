import transformers

import headwise
from tests import tiny
from tests.agreement.spanish import spanish


def test_a_lexicon_is_among_the_settings_by_its_name_without_its_folder(tmp_path):
    lexicon = tmp_path / "forms.tsv"
    lexicon.write_text("gato\tgato\tN;MASC;SG\ngato\tgatos\tN;MASC;PL\n")
    network = tiny.network("llama", transformers.AutoModelForCausalLM)
    result = headwise.judge(network, treebank=spanish(tmp_path), lexicon=lexicon, tokenizer=tiny.tokenizer("bare"))
    assert result.run["settings"]["lexicon"] == "forms.tsv"
