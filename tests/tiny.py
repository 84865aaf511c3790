"""A model with SmolLM2's tokenizer and architecture that is small enough to train in seconds."""

BASE = "HuggingFaceTB/SmolLM2-135M"
INSTRUCT = f"{BASE}-Instruct"
SHAPE = {
    **{"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "head_dim": 8},
    **{"num_attention_heads": 4, "num_key_value_heads": 2},
}


def make_tiny_model(folder):
    from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer, set_seed

    set_seed(0)
    config = AutoConfig.from_pretrained(BASE, **SHAPE, dtype="float32")
    AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    AutoTokenizer.from_pretrained(BASE).save_pretrained(folder)
    return str(folder)
