import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from safetensors.torch import load_file, save_file
from transformers import AutoModelForCausalLM, TrainerCallback, pipeline

from checker import Game24Error
from tests.commands import read_lines, write_lines
from tests.solutions import prompt, worked_solution
from trl_recipes import recipes, training, whitening
from trl_recipes.cpu import trainer as cpu_trainer
from trl_recipes.cpu.trainer import CpuTrainer
from trl_recipes.shortcuts import Shortcuts
from trl_recipes.trainer import StudentTrainer

PLAIN = {"env": {}, "optim": "sgd", "learning_rate": 1.0, "warmup_steps": 0}


def test_the_cpu_trainer_takes_the_same_steps_as_trls(recipe, dataset, tmp_path, monkeypatch):
    sharing_a_prompt = [
        {"prompt": prompt(p), "completion": worked_solution(p), "puzzle": p}
        for p in ("1 1 4 6", "1 1 11 11", "1 1 3 8")
    ]
    write_lines("train.jsonl", read_lines(dataset / "train.jsonl")[-5:] + sharing_a_prompt)
    plain = recipe | PLAIN
    ours = training.train(plain, tmp_path, tmp_path / "ours")
    monkeypatch.setattr(training, "has_plain_attention", lambda _: False)
    stock = training.train(plain, tmp_path, tmp_path / "stock")
    assert (type(ours), type(stock)) == (CpuTrainer, StudentTrainer)
    torch.testing.assert_close(ours.model.state_dict(), stock.model.state_dict())


def test_the_whole_vocabulary_comes_back(recipe, dataset, tiny_model, tmp_path):
    before = AutoModelForCausalLM.from_pretrained(tiny_model).get_input_embeddings().weight
    trainer = training.train(recipe, dataset, tmp_path)
    changed = (trainer.model.get_input_embeddings().weight != before).any(dim=1)
    assert changed[trainer.train_dataset[0]["input_ids"]].all()
    assert changed.sum() < len(before) / 10


def test_a_checkpoint_is_an_ordinary_model(recipe, sums):
    trainer = training.train(recipe | {"max_steps": 2}, sums, Path("run"))
    saved = AutoModelForCausalLM.from_pretrained("run/checkpoint-2")
    torch.testing.assert_close(saved.state_dict(), trainer.model.state_dict())


def test_a_new_run_in_a_used_folder_keeps_its_own_tokens(recipe, sums, dataset):
    short = recipe | {"max_steps": 2, "save_strategy": "no"}
    training.train(short, sums, Path("used"))
    again, fresh = (training.train(short, dataset, Path(name)) for name in ("used", "new"))
    torch.testing.assert_close(again.model.state_dict(), fresh.model.state_dict())


def test_a_checkpoint_with_narrow_weights_is_resumed(recipe, sums):
    recipe |= {"save_steps": 2, "save_total_limit": None, "max_steps": 4}
    unbroken = training.train(recipe, sums, Path("run")).model.state_dict()
    shutil.rmtree("run/checkpoint-4")
    kept = json.loads(Path("run/vocabulary.json").read_text())["kept"]
    weights = load_file("run/checkpoint-2/model.safetensors")
    weights["model.embed_tokens.weight"] = weights["model.embed_tokens.weight"][kept]
    save_file(weights, "run/checkpoint-2/model.safetensors")
    resumed = training.train(recipe, sums, Path("run")).model.state_dict()
    torch.testing.assert_close(resumed, unbroken, atol=0, rtol=0)


def test_the_default_recipe_takes_a_gpu_unless_told_not_to(monkeypatch):
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    default = recipes.load(recipes.default())
    assert not training.for_this_machine(default)["use_cpu"]
    assert training.for_this_machine(default | {"use_cpu": True})["use_cpu"]


def test_a_resumed_run_ends_with_the_weights_of_an_unbroken_one(recipe, sums, monkeypatch):
    monkeypatch.setattr(whitening, "_MEASURED_AT_STEPS", (2, 9, 14))
    recipe |= {"save_steps": 6, "save_total_limit": None, "num_train_epochs": 2, "max_steps": 16}
    unbroken = training.train(recipe, sums, Path("unbroken")).model.state_dict()

    def resume(folder, step, *left_out):
        checkpoint = f"checkpoint-{step}"
        ignore = shutil.ignore_patterns(*left_out)
        shutil.copytree(Path("unbroken", checkpoint), Path(folder, checkpoint), ignore=ignore)
        shutil.copy("unbroken/vocabulary.json", folder)
        steps = []
        count = TrainerCallback()
        count.on_step_end = lambda args, state, control, **_: steps.append(state.global_step)
        trainer = training.train(recipe, sums, Path(folder), callbacks=[count])
        assert steps == list(range(step + 1, 17))
        return trainer.model.state_dict()

    torch.testing.assert_close(resume("within an epoch", 6), unbroken, atol=0, rtol=0)
    torch.testing.assert_close(resume("between epochs", 12), unbroken, atol=0, rtol=0)
    # Version 0.1.0 did not save the state of the whitening.
    torch.testing.assert_close(resume("old", 12, "whitening.pt"), unbroken, atol=0.01, rtol=0)


def test_whitening_damps_the_direction_that_the_inputs_share_but_for_padding():
    torch.manual_seed(0)
    layer, (common, rare) = torch.nn.Linear(64, 1), torch.eye(64)[:2]
    inputs = torch.randn(4000, 64) + 30 * common
    model = SimpleNamespace(get_decoder=lambda: layer)
    layer.weight.grad = (common + rare)[None]
    real = torch.arange(5000) < 4000
    padded = torch.cat([inputs, 30 * rare.expand(1000, 64)])
    callback = whitening.Whitening(model, lambda: {"attention_mask": real}, lambda _: layer(padded))
    callback.on_pre_optimizer_step(None, SimpleNamespace(global_step=0), None)
    assert abs(layer.weight.grad[0] @ common) < 0.02
    assert layer.weight.grad[0] @ rare > 0.7


def test_a_recipe_switches_whitening_on_and_off(recipe, sums):
    def weights(name, env):
        trainer = training.train(recipe | {"env": env, "max_steps": 2}, sums, Path(name))
        return torch.nn.utils.parameters_to_vector(trainer.model.parameters())

    plain = weights("plain", {})
    assert not weights("on", {"GAME24_WHITEN_GRADIENTS": True}).equal(plain)
    assert weights("off", {"GAME24_WHITEN_GRADIENTS": "0"}).equal(plain)


def test_our_options_are_checked_and_can_be_exported(monkeypatch):
    for env in ({"GAME24_WHITEN_GRADIENTS": "maybe"}, {"GAME24_WHITEN": 1}):
        with pytest.raises(Game24Error, match="GAME24_WHITEN"):
            Shortcuts.of({"env": env})
    training.parse_recipe(training.for_this_machine(recipes.load("smollm2-135m-cpu")))
    assert Shortcuts.of(recipes.load("paper")) == Shortcuts()
    monkeypatch.setenv("GAME24_WHITEN_GRADIENTS", "0")
    assert Shortcuts.of(recipes.load("smollm2-135m-cpu")) == Shortcuts(narrow_vocabulary=True)


@pytest.fixture
def trained_eagerly(recipe, sums, monkeypatch):
    """Afterwards, even this short run is compiled."""
    recipe |= PLAIN | {"gradient_accumulation_steps": 2, "per_device_train_batch_size": 4}
    weights = training.train(recipe, Path(), Path("eager")).model.state_dict()
    monkeypatch.setattr(cpu_trainer, "_TOKENS_WORTH_COMPILING", 0)
    yield weights
    torch.compiler.reset()


def test_compiled_layers_take_the_same_steps(recipe, trained_eagerly, caplog):
    calls, note = [], TrainerCallback()
    # A private name of torch's, by which we undo compiling.
    note.on_step_end = lambda *_, model, **__: calls.append(
        model.get_decoder().layers[0]._compiled_call_impl
    )
    trainer = training.train(recipe, Path(), Path("compiled"), callbacks=[note])
    if not all(calls):
        assert " " in torch.__file__ or not shutil.which("g++"), caplog.text
        pytest.skip("torch cannot compile here")
    torch.testing.assert_close(trainer.model.state_dict(), trained_eagerly)
    assert not trainer.model.get_decoder().layers[0]._compiled_call_impl


def test_a_failure_to_compile_loses_no_gradient(recipe, trained_eagerly, monkeypatch, caplog):
    passes = []

    def fail_in_the_second_batch(gradient):
        passes.append(gradient)
        if len(passes) == 3:  # each batch passes two layers
            raise RuntimeError("C++ compile error")

    def compile_badly(layer):
        def call(*args, **kwargs):
            output = layer._call_impl(*args, **kwargs)
            output.register_hook(fail_in_the_second_batch)
            return output

        layer._compiled_call_impl = call

    monkeypatch.setattr(torch.nn.Module, "compile", compile_badly)
    trainer = training.train(recipe, Path(), Path("compiled"))
    assert (len(passes), "C++ compile error" in caplog.text) == (3, True)
    torch.testing.assert_close(trainer.model.state_dict(), trained_eagerly)


def test_the_private_names_that_we_use_are_there(recipe, sums, tmp_path):
    trainer = training.build_trainer(recipe, sums, tmp_path)
    assert trainer.args._n_gpu == trainer.args.n_gpu
    assert trainer.model.config._attn_implementation == "sdpa"
    assert callable(trainer._prepare_inputs)
    assert torch.ops.aten._softmax_backward_data.default


def test_a_tracker_that_is_not_installed_is_named(recipe):
    with pytest.raises(Game24Error, match="names clearml"):
        training.parse_recipe(recipe | {"report_to": "clearml"})


def test_a_saved_student_works_as_it_is(recipe, sums):
    trainer = training.train(recipe | {"max_steps": 1, "max_length": 400}, sums, Path("run"))
    trainer.save_model("student")
    assert len({path.stat().st_mode for path in Path("student").iterdir()}) == 1
    assert json.loads(Path("student/config.json").read_text())["use_cache"]
    generator = pipeline("text-generation", "student", device="cpu")
    (output,) = generator("Input:", return_tensors=True)
    tokens = output["generated_token_ids"]
    assert len(tokens) == 400
    assert generator.model(torch.tensor([tokens])).logits[0, 1:-1].argmax(-1).tolist() == tokens[2:]


def test_a_saved_adapter_is_as_readable_as_its_other_files(recipe, sums):
    trainer = training.train(recipe | {"max_steps": 1, "use_peft": True}, sums, Path("run"))
    trainer.save_model("adapter")
    weights, config = Path("adapter/adapter_model.safetensors"), Path("adapter/adapter_config.json")
    assert weights.stat().st_mode == config.stat().st_mode
