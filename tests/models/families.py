"""A tiny random model of each family of transformers, as its checkpoints on the hub are built."""

import torch
import transformers as hf

from tests import tiny

WIDTH, HEADS, DEPTH = 32, 4, 4
IDS = {"pad_token_id": 1, "bos_token_id": 4, "eos_token_id": 2}


def encoder(**more):
    sizes = {"hidden_size": WIDTH, "intermediate_size": 40, "num_hidden_layers": DEPTH, "num_attention_heads": HEADS}
    return {"vocab_size": 600, "max_position_embeddings": 256} | sizes | IDS | more


def decoder(**more):
    return encoder(num_key_value_heads=2, head_dim=8) | more


def experts(**more):
    counts = dict.fromkeys(["num_experts", "num_local_experts", "n_routed_experts"], 3)
    sizes = dict.fromkeys(["moe_intermediate_size", "shared_expert_intermediate_size"], 16)
    return decoder(num_experts_per_tok=2, n_group=1, topk_group=1) | counts | sizes | more


def translator(**more):
    sizes = {"layers": DEPTH, "attention_heads": HEADS, "ffn_dim": 40}
    halves = {f"{half}_{name}": size for half in ("encoder", "decoder") for name, size in sizes.items()}
    return {"vocab_size": 600, "d_model": WIDTH} | halves | IDS | more


def with_images(text, vision):
    return {"text_config": text, "vision_config": vision}


LINEAR_ATTENTION = {
    "layer_types": ["linear_attention", "full_attention"] * 2,
    **{f"linear_num_{kind}_heads": 2 for kind in ("key", "value")},
    **{f"linear_{kind}_head_dim": 8 for kind in ("key", "value")},
}
SHARED_KEYS = {
    "layer_types": ["sliding_attention", "full_attention"] * 2,
    "num_kv_shared_layers": 2,
    "vocab_size_per_layer_input": 600,
    "hidden_size_per_layer_input": 4,
}
LATENT = {"kv_lora_rank": 8, "q_lora_rank": 8, "qk_rope_head_dim": 4, "qk_nope_head_dim": 4, "v_head_dim": 6}
TOWER = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
TOWER |= {"image_size": 28, "patch_size": 14}
QWEN_TOWER = {"depth": 1, "hidden_size": 16, "intermediate_size": 16, "num_heads": 2, "out_hidden_size": WIDTH}
ROTARY_3D = {"rope_type": "default", "rope_theta": 1e4, "mrope_section": [2, 1, 1]}
T5 = {"vocab_size": 600, "d_model": WIDTH, "d_kv": 8, "d_ff": 40, "num_layers": DEPTH, "num_heads": HEADS}
PLAIN = "llama qwen3 smollm3 olmo2 olmo3 phi3 gemma2 gemma3_text ministral3 granite cohere2 apertus"

SETTINGS = {
    hf.AutoModelForMaskedLM: {
        **{name: encoder() for name in ("bert", "deberta-v2", "nomic_bert", "big_bird")},
        "modernbert": encoder(cls_token_id=4, sep_token_id=2),
        "eurobert": decoder(mask_token_id=0),
        "rembert": encoder(input_embedding_size=8, output_embedding_size=8),
        "xlm": {"vocab_size": 600, "emb_dim": WIDTH, "n_layers": DEPTH, "n_heads": HEADS, "pad_index": 1},
        "xmod": encoder(default_language="en_XX"),
        "longformer": encoder(attention_window=4),
    },
    hf.AutoModelForCausalLM: {
        **{name: decoder() for name in PLAIN.split()},
        **{name: experts() for name in ("qwen3_moe", "glm4_moe", "gpt_oss")},
        "llama4_text": experts(intermediate_size_mlp=40),
        "deepseek_v3": experts(num_key_value_heads=HEADS, first_k_dense_replace=1, head_dim=4, **LATENT),
        "qwen3_next": experts(**LINEAR_ATTENTION),
        "qwen3_5_text": decoder(**LINEAR_ATTENTION),
        "falcon_h1": decoder(mamba_d_ssm=32, mamba_n_heads=4, mamba_d_state=4, mamba_chunk_size=8),
        "gemma4_text": decoder(global_head_dim=16, **SHARED_KEYS),
        "gemma3n_text": decoder(laurel_rank=2, activation_sparsity_pattern=[0.0] * DEPTH, **SHARED_KEYS),
        "falcon": encoder(),
        "gpt_neo": encoder(num_layers=DEPTH, attention_types=[[["global", "local"], 2]]),
        "gptj": encoder(rotary_dim=4),
        "xglm": encoder(ffn_dim=40),
        "xlnet": {"vocab_size": 600, "d_model": WIDTH, "n_layer": DEPTH, "n_head": HEADS, "d_inner": 40},
        "mamba": {"vocab_size": 600, "hidden_size": WIDTH, "num_hidden_layers": DEPTH},
    },
    hf.AutoModelForImageTextToText: {
        "gemma3": with_images(decoder(), TOWER) | {"mm_tokens_per_image": 4},
        "gemma4": {"text_config": decoder(global_head_dim=16, **SHARED_KEYS)},
        "mistral3": with_images(decoder(model_type="mistral"), TOWER | {"model_type": "pixtral", "head_dim": 8}),
        "qwen3_5": with_images(decoder(**LINEAR_ATTENTION), QWEN_TOWER),
        "qwen3_vl": with_images(decoder(rope_parameters=ROTARY_3D), QWEN_TOWER | {"deepstack_visual_indexes": [0]}),
    },
    hf.AutoModelForSeq2SeqLM: {
        **dict.fromkeys(("t5", "mt5", "umt5"), T5),
        **{name: translator() for name in ("bart", "mbart", "m2m_100")},
        "marian": translator(decoder_start_token_id=1, decoder_vocab_size=600),
        "t5gemma": {"encoder": decoder(), "decoder": decoder(), "vocab_size": 600},
    },
}
FAMILIES = {name: (auto, settings) for auto, group in SETTINGS.items() for name, settings in group.items()}


def network(family, **options):
    auto, settings = FAMILIES[family]
    torch.manual_seed(0)
    settings = {key: dict(value) if isinstance(value, dict) else value for key, value in settings.items()}
    built = auto.from_config(hf.AutoConfig.for_model(family, **settings), **options).eval()
    with torch.no_grad():  # fresh models attend almost evenly, which would hide mistakes
        for parameter in built.parameters():
            if parameter.ndim > 1 and parameter.requires_grad:
                parameter.normal_(0, 0.2)
    return built


def is_causal(family):
    return FAMILIES[family][0] in (hf.AutoModelForCausalLM, hf.AutoModelForImageTextToText) and family != "xlnet"


def tokenizer(family):
    return tiny.tokenizer("byte_level" if FAMILIES[family][0] is hf.AutoModelForMaskedLM else "bare")


def save(folder, family):
    network(family).save_pretrained(folder)
    tokenizer(family).save_pretrained(folder)
    return folder
