"""The token that a decoder's documents followed in pretraining, which is what a sentence should follow.

That is the tokenizer's start token, or else its end-of-text token. Instruction tuning often gives both roles to the
markers of a chat's turns, and the token of the documents is then found in the vocabulary.
"""

import re

from transformers import PretrainedConfig, PreTrainedTokenizerBase

from headwise.models.tokenization.encoding import control_tokens

_OF_DOCUMENTS = ("<|endoftext|>", "<|end_of_text|>", "<|startoftext|>", "<|begin_of_text|>", "<bos>", "<s>", "</s>")
_OF_CHATS = re.compile(r"im_(start|end)|turn|eot_id|eom_id|user|assistant|role|<\|end\|>", re.IGNORECASE)
_CHAT = [{"role": role, "content": "a"} for role in ("user", "assistant", "user", "assistant")]


def document_tokens(tokenizer: PreTrainedTokenizerBase, config: PretrainedConfig) -> list[int]:
    """The IDs that could be it, the likeliest first."""
    chat, spell = _rendered_chat(tokenizer), tokenizer.convert_ids_to_tokens
    own = [token for token in (tokenizer.bos_token_id, tokenizer.eos_token_id) if token is not None]

    def marks_turns(token: int) -> bool:
        spelling = str(spell(token))
        return spelling not in _OF_DOCUMENTS and bool(_OF_CHATS.search(spelling) or chat.count(spelling) > 1)

    if not any(map(marks_turns, own)):
        return own
    vocabulary, controls = tokenizer.get_vocab(), control_tokens(tokenizer)
    usual = [vocabulary[spelling] for spelling in _OF_DOCUMENTS if spelling in vocabulary]
    configured = [getattr(config, name, None) for name in ("bos_token_id", "eos_token_id")]
    named = [token for token in configured if isinstance(token, int) and token in controls]
    # A template may also end its turns with the token of the documents, under whatever name.
    last_resort = [token for token in own if not _OF_CHATS.search(str(spell(token)))]
    return [token for token in (*own, *usual, *named) if not marks_turns(token)] + last_resort


def _rendered_chat(tokenizer: PreTrainedTokenizerBase) -> str:
    try:
        return str(tokenizer.apply_chat_template(_CHAT, tokenize=False)) if tokenizer.chat_template else ""
    except Exception:  # a template is a program, and can raise anything
        return ""
