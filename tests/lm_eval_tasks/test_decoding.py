import random
from types import SimpleNamespace

import pytest
import torch
from torch.nn.functional import scaled_dot_product_attention
from transformers import AutoConfig, AutoModelForCausalLM, Qwen2Config

from lm_eval_tasks.models.local import decoding, kv_cache
from lm_eval_tasks.models.local.choosing import chooser
from lm_eval_tasks.models.local.guessing import Guesser
from tests.tiny import SHAPE


@pytest.mark.parametrize(
    ("kind", "pages", "page", "step", "prefix"),
    [
        ("llama", 0, 4, 128, [5, 6, 7]),
        ("llama", 40, 4, 7, []),
        *[(kind, 1000, 64, 128, [5, 6, 7]) for kind in ("llama", "qwen2", "qwen3", "smollm3")],
    ],
)
def test_rows_that_join_wait_or_guess_get_the_text_that_they_would_alone(
    monkeypatch, kind, pages, page, step, prefix
):
    monkeypatch.setattr(kv_cache, "PAGE", page)
    monkeypatch.setattr(kv_cache, "STRETCH", page // 2)
    shape = SHAPE | {"num_hidden_layers": 4}  # SmolLM3 has no rotation in the fourth
    few = {"vocab_size": 12, "pad_token_id": 0}  # so that the text repeats itself
    config = AutoConfig.for_model(kind, **shape, **few)
    model = AutoModelForCausalLM.from_config(config).double()
    monkeypatch.setattr(decoding, "spare_bytes", lambda _: pages * kv_cache.page_bytes(model))
    monkeypatch.setattr(decoding, "_STEP_TOKENS", step)
    torch.manual_seed(0)
    for weight in model.parameters():  # large enough for the context to matter
        torch.nn.init.normal_(weight, std=0.5)
    prompts = [[*prefix, n, *range(3 * n % 11)] for n in range(12)]
    generated = dict(
        decoding.generate(
            model,
            prompts,
            budget=80,
            choose=lambda logits, _: logits.argmax(-1),
            stopped=lambda draft: len(draft[1]) > 9 * draft[0],
        )
    )
    assert [len(generated[n]) for n in range(12)] == [min(9 * n + 1, 80) for n in range(12)]
    for index, tokens in generated.items():
        logits = model(torch.tensor([prompts[index] + tokens])).logits[0]
        assert logits[len(prompts[index]) - 1 : -1].argmax(-1).tolist() == tokens


def test_text_that_repeats_itself_takes_few_steps(tiny_model):
    steps = []

    def cycle(logits, drafts):
        steps.append(len(drafts))
        return torch.tensor([len(tokens) % 10 for _, tokens in drafts])

    model = AutoModelForCausalLM.from_pretrained(tiny_model)
    finished = decoding.generate(model, [[1]], budget=100, choose=cycle, stopped=lambda _: False)
    assert list(finished) == [(0, list(range(10)) * 10)]
    assert len(steps) < 30


def test_a_row_guesses_from_the_text_of_another():
    guesser, text = Guesser(), list(range(40))
    for end in range(1, len(text)):
        guesser.learn(0, text[:end], text[end])
    assert [token for token, _ in guesser.guesses(1, [99, 35, 36])] == [37, 38, 39]


def test_text_that_follows_no_pattern_is_hardly_guessed_at(tiny_model):
    rng, fed = random.Random(0), []
    texts = [rng.choices(range(10), k=200) for _ in range(8)]

    def dictate(logits, drafts):
        fed.extend(drafts)
        return torch.tensor([texts[index][len(tokens)] for index, tokens in drafts])

    model, prompts = AutoModelForCausalLM.from_pretrained(tiny_model), [[1]] * len(texts)
    done = decoding.generate(model, prompts, budget=200, choose=dictate, stopped=lambda _: False)
    assert dict(done) == dict(enumerate(texts))
    assert len(fed) < 1.1 * 8 * 200


def test_attention_in_bfloat16_is_as_exact_as_torchs_own():
    config = Qwen2Config(
        hidden_size=896, num_attention_heads=14, num_key_value_heads=2, num_hidden_layers=1
    )
    model = SimpleNamespace(config=config, dtype=torch.bfloat16, device="cpu")
    torch.manual_seed(0)
    query, key, value = (torch.randn(1, heads, 200, 64) for heads in (14, 2, 2))
    key += 30 * torch.randn(64)  # Qwen2's keys have a large bias
    tensors = [tensor.bfloat16() for tensor in (query, key, value)]
    by_token = [tensor[0].transpose(0, 1).contiguous() for tensor in tensors]
    cache = kv_cache.SharedPrefixCache(model, 2)
    cache.attend(0, *(tensor[:100] for tensor in by_token))
    pages = [cache.take_page(), cache.take_page()]
    cache.plan([(pages, place) for place in range(100)])
    ours = cache.attend(0, *(tensor[100:] for tensor in by_token)).view(100, 14, 64).transpose(0, 1)
    exact, torchs = (
        scaled_dot_product_attention(*inputs, is_causal=True, enable_gqa=True)[:, :, 100:]
        for inputs in ([tensor.double() for tensor in tensors], tensors)
    )
    assert (ours - exact).norm() < 2 * (torchs - exact).norm()


@pytest.mark.parametrize(
    ("limits", "shares"),
    [
        ({"top_k": 0}, [0.1, 0.5, 0.1, 0.3]),
        ({"top_k": 2}, [0, 0.625, 0, 0.375]),
        ({"top_k": 0, "top_p": 0.7}, [0, 0.625, 0, 0.375]),
        ({"top_k": 2, "top_p": 0.6}, [0, 1, 0, 0]),
    ],
)
def test_tokens_are_drawn_as_often_as_they_should_be(limits, shares):
    draws = 4000
    choose = chooser({"do_sample": True, "temperature": 0.5} | limits, [], list(range(draws)))
    logits = 0.5 * torch.tensor([0.1, 0.5, 0.1, 0.3]).log().expand(draws, -1)
    tokens = choose(logits, [(index, []) for index in range(draws)])
    assert (tokens.bincount(minlength=4) / draws).tolist() == pytest.approx(shares, abs=0.025)
