import shutil
from pathlib import Path

import pytest
from transformers import AutoTokenizer

from checker import Game24Error
from tests.commands import read_lines, write_lines
from tests.tiny import INSTRUCT
from trl_recipes import training

QUESTION = [{"role": "user", "content": "Input: 1 1 4 6"}]
REPLY = "<think>\nTry 4*6.\n</think>\n\nAnswer: 1*1*4*6"
PLAIN_ROW = {"prompt": "Input: 1 1 4 6", "completion": REPLY, "puzzle": "1 1 4 6"}
CHAT_ROW = PLAIN_ROW | {"prompt": QUESTION, "completion": [{"role": "assistant", "content": REPLY}]}
# Like those of DeepSeek-R1's students, it opens the block itself and drops it from past turns.
THINKING_TEMPLATE = (
    "{% for m in messages %}{{ m.role }}: {{ m.content.split('</think>')[-1] }}<|im_end|>"
    "{% endfor %}{% if add_generation_prompt %}assistant: <think>\n{% endif %}"
)


@pytest.fixture
def instruct(recipe):
    shutil.copytree(recipe["model_name_or_path"], "instruct")
    AutoTokenizer.from_pretrained(INSTRUCT).save_pretrained("instruct")
    return recipe | {"model_name_or_path": "instruct"}


def texts(trainer, *, trained):
    """The text of each row that the loss counts, or that it leaves out."""
    return [
        trainer.processing_class.decode(ids[real.bool() & ((labels != -100) == trained)])
        for batch in trainer.get_train_dataloader()
        for ids, labels, real in zip(
            batch["input_ids"], batch["labels"], batch["attention_mask"], strict=True
        )
    ]


def test_the_labels_are_exactly_the_completion_and_its_end_token(recipe, dataset, tmp_path):
    trainer = training.build_trainer(recipe, dataset, tmp_path)
    rows, end = read_lines(dataset / "train.jsonl"), trainer.processing_class.eos_token
    assert texts(trainer, trained=True) == [row["completion"] + end for row in rows]


def test_rows_over_max_length_are_left_out_with_a_count(recipe, dataset, tmp_path, caplog):
    trainer = training.build_trainer(recipe | {"max_length": 200}, dataset, tmp_path)
    kept = trainer.train_dataset["input_ids"]
    assert 0 < len(kept) < 24
    assert f"Left out {24 - len(kept)} of 24" in caplog.text
    assert all(ids[-1] == trainer.processing_class.eos_token_id for ids in kept)
    with pytest.raises(Game24Error, match="all 24 train rows"):
        training.build_trainer(recipe | {"max_length": 10}, dataset, tmp_path)


@pytest.mark.parametrize(("row", "chat"), [(PLAIN_ROW, True), (CHAT_ROW, False)])
def test_a_chat_student_learns_its_reply_after_the_prompt_that_scores_it(instruct, row, chat):
    write_lines("train.jsonl", [row] * 2)
    trainer = training.build_trainer(instruct, Path(), Path("run"), chat=chat)
    prompt = trainer.processing_class.apply_chat_template(
        QUESTION, tokenize=False, add_generation_prompt=True
    )
    assert texts(trainer, trained=False) == [prompt] * 2
    assert texts(trainer, trained=True) == [REPLY + "<|im_end|>"] * 2
    length = len(trainer.train_dataset[0]["input_ids"])
    trainer = training.train(instruct | {"max_length": length}, Path(), Path("run"), chat=chat)
    assert trainer.state.log_history[-1]["train_loss"] > 0
    with pytest.raises(Game24Error, match="over max_length"):
        training.build_trainer(instruct | {"max_length": length - 1}, Path(), Path(), chat=chat)


def test_thinking_is_learnt_under_a_template_that_opens_and_drops_it(instruct):
    Path("template.jinja").write_text(THINKING_TEMPLATE)
    write_lines("train.jsonl", [PLAIN_ROW, PLAIN_ROW | {"completion": "Answer: 1*1*4*6"}])
    recipe = instruct | {"chat_template_path": "template.jinja"}
    trainer = training.build_trainer(recipe, Path(), Path("run"), chat=True)
    assert texts(trainer, trained=True) == [
        "Try 4*6.\n</think>\n\nAnswer: 1*1*4*6<|im_end|>",
        "</think>\n\nAnswer: 1*1*4*6<|im_end|>",
    ]


def test_chat_rows_need_a_chat_template(recipe):
    write_lines("train.jsonl", [CHAT_ROW])
    with pytest.raises(Game24Error, match="has no chat template"):
        training.build_trainer(recipe, Path(), Path("run"))
