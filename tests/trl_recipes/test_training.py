import pytest
import torch
from transformers import AutoModelForCausalLM
from trl import SFTTrainer

from checker import Game24Error
from tests.commands import read_lines, write_lines
from tests.solutions import prompt, worked_solution
from trl_recipes import recipes, training
from trl_recipes.cpu.trainer import CpuTrainer


@pytest.fixture
def recipe(tiny_model):
    return recipes.load("smollm2-135m-cpu") | {"model_name_or_path": tiny_model, "bf16": False}


def test_the_labels_are_exactly_the_completion_and_its_end_token(recipe, dataset, tmp_path):
    trainer = training.build_trainer(recipe, dataset, tmp_path)
    tokenizer = trainer.processing_class
    trained = [
        tokenizer.decode(labels[labels != -100])
        for batch in trainer.get_train_dataloader()
        for labels in batch["labels"]
    ]
    rows = read_lines(dataset / "train.jsonl")
    assert trained == [row["completion"] + tokenizer.eos_token for row in rows]


def test_rows_over_max_length_are_left_out_with_a_count(recipe, dataset, tmp_path, caplog):
    trainer = training.build_trainer(recipe | {"max_length": 200}, dataset, tmp_path)
    kept = trainer.train_dataset["input_ids"]
    assert 0 < len(kept) < 24
    assert f"Left out {24 - len(kept)} of 24" in caplog.text
    assert all(ids[-1] == trainer.processing_class.eos_token_id for ids in kept)
    with pytest.raises(Game24Error, match="all 24 train rows"):
        training.build_trainer(recipe | {"max_length": 10}, dataset, tmp_path)


def test_the_cpu_trainer_takes_the_same_steps_as_trls(recipe, dataset, tmp_path, monkeypatch):
    sharing_a_prompt = [
        {"prompt": prompt(p), "completion": worked_solution(p), "puzzle": p}
        for p in ("1 1 4 6", "1 1 11 11", "1 1 3 8")
    ]
    write_lines("train.jsonl", read_lines(dataset / "train.jsonl")[-5:] + sharing_a_prompt)
    plain = recipe | {"env": {}, "optim": "sgd", "learning_rate": 1.0, "warmup_steps": 0}
    ours = training.train(plain, tmp_path, tmp_path / "ours")
    monkeypatch.setattr(training, "has_plain_attention", lambda _: False)
    stock = training.train(plain, tmp_path, tmp_path / "stock")
    assert (type(ours), type(stock)) == (CpuTrainer, SFTTrainer)
    torch.testing.assert_close(ours.model.state_dict(), stock.model.state_dict())


def test_the_whole_vocabulary_comes_back(recipe, dataset, tiny_model, tmp_path):
    before = AutoModelForCausalLM.from_pretrained(tiny_model).get_input_embeddings().weight
    trainer = training.train(recipe, dataset, tmp_path)
    changed = (trainer.model.get_input_embeddings().weight != before).any(dim=1)
    assert changed[trainer.train_dataset[0]["input_ids"]].all()
    assert changed.sum() < len(before) / 10
