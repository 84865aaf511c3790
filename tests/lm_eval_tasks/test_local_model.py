import json
import os
import shutil
from pathlib import Path

import pytest
import torch
from lm_eval.api.instance import Instance
from lm_eval.models.huggingface import HFLM
from peft import LoraConfig, PromptTuningConfig, get_peft_model
from transformers import AutoConfig, AutoModelForCausalLM

from checker import Game24Error
from game24_records.usage import Usage
from lm_eval_tasks.models.local import decoding, model, stock
from lm_eval_tasks.models.local.contents import model_contents
from lm_eval_tasks.models.local.hardware import has_packed_products
from lm_eval_tasks.models.local.kv_cache import SharedPrefixCache
from lm_eval_tasks.models.local.layers import Layers
from lm_eval_tasks.models.local.loading import load_model, model_arguments, require_model
from lm_eval_tasks.models.local.packed_weights import pack_weights
from synthesis.api.journal import JOURNAL_FILE
from tests.commands import refused, run, samples
from tests.tiny import BASE, INSTRUCT, SHAPE

SAMPLED = {"do_sample": True, "temperature": 1.0, "seed": 0}


def texts(folder):
    return [row["resps"][0] for row in samples(folder)]


def load(folder, journal=None, **arguments):
    return load_model({"pretrained": str(folder), "device": "cpu"} | arguments, journal=journal)


def ask(lm, contexts, task="a", **settings):
    settings = {"until": [], "max_gen_toks": 8} | settings
    tasks = [task] * len(contexts) if isinstance(task, str) else task
    requests = [
        Instance("generate_until", {}, (context, settings), 0, (name, 0, 1))
        for context, name in zip(contexts, tasks, strict=True)
    ]
    return lm.generate_until(requests, disable_tqdm=True)


def edit(path, **changes):
    Path(path).write_text(json.dumps(json.loads(Path(path).read_text()) | changes))


@pytest.fixture
def own_copy(tiny_model):
    return Path(shutil.copytree(tiny_model, "model"))


@pytest.fixture(params=["fast", "stock"])
def either_path(request, monkeypatch):
    monkeypatch.setattr(model, "has_plain_attention", lambda _: request.param == "fast")
    monkeypatch.delattr(stock if request.param == "fast" else decoding, "generate")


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


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32])
def test_packed_weights_give_the_same_logits(tiny_model, dtype):
    if not has_packed_products(dtype):
        pytest.skip("this processor has no fast products at that precision")
    model = AutoModelForCausalLM.from_pretrained(tiny_model, dtype=dtype).requires_grad_(False)
    tokens = torch.arange(24).view(2, 12)
    before = model(tokens).logits
    pack_weights(model)
    assert not any(isinstance(layer, torch.nn.Linear) for layer in model.modules())
    error = 0.01 if dtype == torch.bfloat16 else 1e-5
    torch.testing.assert_close(model(tokens).logits, before, atol=error, rtol=2 * error)


@pytest.mark.parametrize("kind", ["llama", "qwen2", "qwen3"])
def test_packed_weights_decode_as_plain_ones(kind):
    plain = AutoModelForCausalLM.from_config(AutoConfig.for_model(kind, **SHAPE, vocab_size=9))
    torch.manual_seed(0)
    for weight in plain.requires_grad_(False).parameters():  # biases start at zero
        weight.normal_(std=0.5)
    tokens, places = [3, 1, 4, 1, 5], list(range(5))
    expected = plain(torch.tensor([tokens])).logits[0]
    pack_weights(plain)
    logits = Layers(plain).logits(tokens, places, places, SharedPrefixCache(plain, 1))
    torch.testing.assert_close(logits, expected, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(
    "adapter",
    [
        LoraConfig(task_type="CAUSAL_LM", init_lora_weights=False, lora_alpha=64),
        PromptTuningConfig(task_type="CAUSAL_LM", num_virtual_tokens=4),
    ],
    ids=["lora", "prompt"],
)
def test_an_adapter_gives_stock_text(tiny_model, adapter):
    torch.manual_seed(0)
    base = AutoModelForCausalLM.from_pretrained(tiny_model)
    for weight in base.parameters():  # large enough for the context to matter
        torch.nn.init.normal_(weight, std=0.5)
    base.save_pretrained("base")
    get_peft_model(base, adapter).save_pretrained("adapter")
    contexts, given = ["one two three", "one four"], {"tokenizer": tiny_model, "device": "cpu"}
    expected = ask(HFLM("base", peft="adapter", **given), contexts)
    assert ask(load("base", peft="adapter", **given), contexts) == expected
    assert ask(load("base", **given), contexts) != expected


def test_packed_weights_still_count_as_parameters(tiny_model):
    count = AutoModelForCausalLM.from_pretrained(tiny_model).num_parameters()
    assert load(tiny_model).get_model_info()["model_num_parameters"] == count


def test_samples_differ_and_a_folder_is_not_reused_for_other_settings(tiny_model):
    command = ("game24", "eval", tiny_model, "--tasks", "game24_cot_sc", "--out", "out")
    run(*command, "--samples", 4, "--limit", 2, "--max-tokens", 8)
    assert [len(set(some)) for some in texts("out")] == [4, 4]
    assert "other settings" in refused(*command)


def test_a_prompt_is_never_cut_to_make_room(tiny_model):
    command = ("game24", "eval", tiny_model, "--max-tokens", 8000, "--out", "out")
    assert "do not fit the model's context" in refused(*command)


def test_a_models_own_settings_apply_but_not_its_budget(own_copy, either_path):
    edit(own_copy / "generation_config.json", max_new_tokens=40, repetition_penalty=5.0)
    lm, contexts = load(own_copy, batch_size=2), ["one two three", "one four"]
    plain = AutoModelForCausalLM.from_pretrained(own_copy)
    for context, reply in zip(contexts, ask(lm, contexts), strict=True):
        prompt = lm.tok_encode(context)
        tokens = plain.generate(torch.tensor([prompt]), max_new_tokens=8)[0, len(prompt) :]
        assert len(set(tokens.tolist())) == 8  # without the penalty, it repeats one token
        assert reply == lm.tok_decode(tokens)
        assert (reply.cut_off, reply.usage) == (True, Usage(1, len(prompt), 8))


def test_a_setting_that_only_transformers_knows_gives_stock_text(tiny_model, caplog):
    ours, theirs = load(tiny_model, batch_size=2), HFLM(tiny_model, device="cpu", batch_size=2)
    settings = {"contexts": ["one two three", "four"], "num_beams": 2, "no_repeat_ngram_size": 1}
    assert ask(ours, **settings) == ask(theirs, **settings)
    assert "slower, because of `no_repeat_ngram_size`" in caplog.text


@pytest.mark.parametrize(("stated", "narrow"), [({}, False), ({"top_k": 50}, True)])
def test_sampling_is_from_all_tokens_unless_a_limit_is_stated(
    tiny_model, either_path, stated, narrow
):
    lm = load(tiny_model, batch_size=90)
    assert (len(set(ask(lm, ["one"] * 90, **SAMPLED, **stated, max_gen_toks=1))) <= 50) == narrow


@pytest.mark.parametrize(
    ("context", "written", "kept"),
    [
        ("Q", " a\nStop b", " a"),
        ("Q", "<think>a\nStop b</think> c\nStop d", "<think>a\nStop b</think> c"),
        ("Q<think>\n", "a\nStop b</think> c\nStop d", "a\nStop b</think> c"),
        ("Q", " a<|endoftext|> b", " a"),
    ],
)
def test_a_stop_string_ends_a_response_but_not_its_thinking(
    tiny_model, either_path, monkeypatch, context, written, kept
):
    monkeypatch.setattr(decoding, "_LONGEST_GUESS", 0)  # so that each pass takes one token
    monkeypatch.setattr(decoding, "commonprefix", lambda _: [])
    lm = load(tiny_model)
    script = iter(lm.tok_encode(written))

    def dictate(layer, inputs, logits):
        logits[..., next(script)] = 1e4

    lm.model.lm_head.register_forward_hook(dictate)
    (reply,) = ask(lm, [context], until=["\nStop"], max_gen_toks=40)
    assert (reply, reply.cut_off) == (kept, False)


def test_a_resumed_run_equals_an_unbroken_one(tiny_model, either_path, tmp_path):
    contexts = ["one", "two"] * 3
    unbroken = ask(load(tiny_model, tmp_path), contexts, **SAMPLED)
    assert len(set(unbroken)) == 6
    lines = (tmp_path / JOURNAL_FILE).read_text().splitlines(keepends=True)
    (tmp_path / JOURNAL_FILE).write_text("".join(lines[2:4]) + lines[4][:20])
    assert ask(load(tiny_model, tmp_path), contexts, **SAMPLED) == unbroken
    assert len((tmp_path / JOURNAL_FILE).read_text().splitlines()) == 6
    finished = load(tiny_model, tmp_path)
    finished._generate = None
    stored = ask(finished, contexts, **SAMPLED)
    assert [(r, r.cut_off, r.usage) for r in stored] == [(r, True, r.usage) for r in unbroken]


def test_tasks_share_samples_and_seeds_do_not(tiny_model):
    lm = load(tiny_model)
    a1, a2, b1, b2 = ask(lm, ["one"] * 4, task=["a", "a", "b", "b"], **SAMPLED)
    assert a1 != a2
    assert a1 is b1 and a2 is b2
    assert ask(lm, ["one"], **SAMPLED | {"seed": 1}) != [a1]


def test_a_model_is_looked_up_with_its_arguments(own_copy):
    (own_copy / "odd.py").write_text(
        "from transformers import LlamaConfig\nclass Odd(LlamaConfig):\n    model_type = 'odd'\n"
    )
    require_model({"pretrained": ".", "subfolder": "model"})
    edit(own_copy / "config.json", model_type="odd", auto_map={"AutoConfig": "odd.Odd"})
    require_model({"pretrained": "model", "trust_remote_code": True})
    with pytest.raises(Game24Error, match="custom code"):
        require_model({"pretrained": "model"})


def test_a_token_and_a_revision_reach_the_first_look_up(monkeypatch):
    from huggingface_hub import get_token

    seen = []
    monkeypatch.delenv("HF_TOKEN", raising=False)
    monkeypatch.setattr(
        "transformers.AutoConfig.from_pretrained",
        lambda name, revision, **_: seen.append((revision, get_token())),
    )
    require_model({"pretrained": "someone/private", "revision": 7, "token": "secret"})
    assert seen == [("7", "secret")]
    assert "HF_TOKEN" not in os.environ


@pytest.mark.parametrize(
    ("name", "decides"),
    [
        *[(name, True) for name in ("model.safetensors", "pytorch_model.bin", "tokenizer.json")],
        *[(name, True) for name in ("generation_config.json", "chat_template.jinja")],
        *[(name, False) for name in ("README.md", "manifest.json", "training_args.bin")],
        ("checkpoint-1/model.safetensors", False),
    ],
)
def test_a_model_and_an_adapter_on_it_are_known_by_their_contents(
    tiny_model, own_copy, name, decides
):
    def contents(base):
        Path("adapter").mkdir(exist_ok=True)
        config = json.dumps({"base_model_name_or_path": str(base)})
        Path("adapter/adapter_config.json").write_text(config)
        return [model_contents(model_arguments(str(folder))) for folder in (base, "adapter")]

    (own_copy / name).parent.mkdir(exist_ok=True)
    (own_copy / name).write_text("other")
    pairs = zip(contents(tiny_model), contents(own_copy), strict=True)
    assert [before != after for before, after in pairs] == [decides, decides]


def test_a_hub_model_has_the_contents_of_a_copy_of_it():
    from transformers.utils import cached_file

    contents = model_contents({"pretrained": BASE})
    shutil.copytree(Path(cached_file(BASE, "config.json")).parent, "copy")
    assert model_contents({"pretrained": "copy"}) == contents
    assert model_contents({"pretrained": INSTRUCT}) != contents
