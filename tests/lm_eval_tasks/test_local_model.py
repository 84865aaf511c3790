import pytest
import torch
from transformers import AutoModelForCausalLM

from lm_eval_tasks.models.local import decoding, kv_cache
from lm_eval_tasks.models.local.packed_weights import pack_weights
from tests.commands import refused, run, samples
from tests.tiny import BASE, INSTRUCT


def texts(folder):
    return [row["resps"][0] for row in samples(folder)]


@pytest.mark.parametrize(("model", "chat"), [(BASE, False), (INSTRUCT, True)])
def test_greedy_text_in_float32_is_that_of_stock_lm_eval(model, chat):
    common = ("--tasks", "game24_cot", "--limit", 5)
    run(
        *("lm_eval", "--model", "hf", "--model_args", f"pretrained={model},dtype=float32", *common),
        *("--device", "cpu", "--batch_size", 5, "--gen_kwargs", "max_gen_toks=90"),
        *("--log_samples", "--output_path", "stock", *["--apply_chat_template"] * chat),
    )
    options = ("--model-args", "dtype=float32,device=cpu", "--max-tokens", 90, *["--chat"] * chat)
    run("game24", "eval", model, *common, *options, "--out", "ours")
    assert texts("ours") == texts("stock")


@pytest.mark.parametrize(("slots", "growth"), [(1, 1), (450, 32), (10_000, 32)])
def test_rows_that_leave_or_wait_get_the_text_that_they_would_alone(
    tiny_model, monkeypatch, slots, growth
):
    for module in (decoding, kv_cache):
        monkeypatch.setattr(module, "GROWTH", growth)
    monkeypatch.setattr(decoding, "_cache_slots", lambda _: slots)
    model = AutoModelForCausalLM.from_pretrained(tiny_model).double()
    torch.manual_seed(0)
    for weight in model.parameters():  # large enough for the context to matter
        torch.nn.init.normal_(weight, std=0.5)
    prompts = [[5, 6, 7, *range(100 * n, 100 * n + 1 + n % 5)] for n in range(12)]
    generated = dict(
        decoding.generate(
            model,
            prompts,
            budget=110,
            choose=lambda logits: logits.argmax(-1),
            stopped=lambda tokens: len(tokens) > tokens[0] % 240,
        )
    )
    assert sorted(generated) == list(range(12))
    for index, tokens in generated.items():
        logits = model(torch.tensor([prompts[index] + tokens])).logits[0]
        assert logits[len(prompts[index]) - 1 : -1].argmax(-1).tolist() == tokens


@pytest.mark.parametrize(("dtype", "error"), [("bfloat16", 0.01), ("float32", 1e-5)])
def test_packed_weights_give_the_same_logits(tiny_model, dtype, error):
    model = AutoModelForCausalLM.from_pretrained(tiny_model, dtype=dtype).requires_grad_(False)
    tokens = torch.arange(24).view(2, 12)
    before = model(tokens).logits
    pack_weights(model)
    torch.testing.assert_close(model(tokens).logits, before, atol=error, rtol=2 * error)


def test_samples_differ_and_a_folder_is_not_reused_for_other_settings(tiny_model):
    command = ("game24", "eval", tiny_model, "--tasks", "game24_cot_sc", "--out", "out")
    run(*command, "--samples", 4, "--limit", 2, "--max-tokens", 8)
    assert [len(set(some)) for some in texts("out")] == [4, 4]
    assert "other settings" in refused(*command)


def test_a_prompt_is_never_cut_to_make_room(tiny_model):
    command = ("game24", "eval", tiny_model, "--max-tokens", 8000, "--out", "out")
    assert "do not fit the model's context" in refused(*command)
