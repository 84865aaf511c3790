"""The lm-eval task class that all of our YAML names."""

import random
from collections import defaultdict
from pathlib import Path
from typing import Any

from datasets import Dataset, DatasetDict
from lm_eval.api.metrics import mean
from lm_eval.api.task import ConfigurableTask

from checker import Puzzle, rank_of
from checker.games import GAME24, game_named
from checker.games.prompts import RESPONSE_BUDGET, SHOTS, fill
from checker.reading.thinking import is_thinking
from game24_records.lineage import lineage_of
from game24_records.puzzle_files import load_puzzles
from game24_records.tables import read_text
from lm_eval_tasks.metrics import Document, is_better_higher, score
from lm_eval_tasks.models.reply import Reply

# The keys under which lm-eval's model classes take a model or an adapter.
_MODEL_KEYS = ("pretrained", "model", "peft", "lora_local_path")
_TEMPLATE_TAIL = 32  # earlier in a prompt, a tag is only being talked about


def _shuffled(puzzle: Puzzle) -> Puzzle:
    """Another order of the numbers, if there is one. It is the same on every run."""
    hand, rng = puzzle.numbers, random.Random(str(puzzle))
    order = hand
    while order == hand and len(set(hand)) > 1:
        order = tuple(rng.sample(hand, len(hand)))
    return Puzzle(order, puzzle.target)


def _in_context(prompt: object, reply: str | None) -> str | None:
    """Show a thinking block that the prompt opened and the reply never closed."""
    if not (isinstance(prompt, str) and reply and is_thinking(prompt[-_TEMPLATE_TAIL:] + reply)):
        return reply
    text = reply if is_thinking(reply) else f"<think>\n{reply}"
    return (
        Reply(text, cut_off=reply.cut_off, usage=reply.usage) if isinstance(reply, Reply) else text
    )


class PuzzleTask(ConfigurableTask):
    """Its metadata is the YAML's, with `--metadata` and every key of `--model_args` over it."""

    def __init__(self, config: dict[str, Any]) -> None:
        metadata = config["metadata"] = dict(config["metadata"])
        self.game = game_named(metadata.get("game", GAME24.name))
        puzzles = load_puzzles(str(metadata.get("puzzles", "test")), self.game).puzzles
        self.puzzles = list(map(_shuffled, puzzles)) if metadata.get("shuffle") else puzzles
        self._most_steps = max(puzzle.size for puzzle in puzzles)
        self._template = (path := metadata.get("template")) and read_text(Path(path).expanduser())
        self._metrics: dict[str, bool] = {}
        # The model may be anywhere by the time that the results are reported, so this goes in them.
        lineage = lineage_of(*(str(metadata[key]) for key in _MODEL_KEYS if metadata.get(key)))
        if lineage.teachers:
            metadata["lineage"] = lineage.bearing_on(puzzles).as_dict()
        budget = {"until": list(self.game.run_on_signs), "max_gen_toks": RESPONSE_BUDGET}
        defaults = {"num_fewshot": 0 if self._template else SHOTS, "metric_list": []}
        given = {key: value for key, value in config.items() if key != "class"}
        generation = {"generation_kwargs": budget | config["generation_kwargs"]}
        super().__init__(config=defaults | given | generation)

    def download(self, *_: Any, **__: Any) -> None:
        method, shots = self.config.metadata["method"], self.config.num_fewshot
        template = self._template or self.game.template(method, shots)
        documents = [
            {
                "puzzle": str(puzzle),
                "target": str(puzzle.target),
                "rank": rank_of(puzzle),
                "prompt": fill(template, self.game.posed(puzzle)),
            }
            for puzzle in self.puzzles
        ]
        self.dataset = DatasetDict(test=Dataset.from_list(documents))

    def set_config(self, key: str, value: Any, update: bool = False) -> None:
        super().set_config(key, value, update)
        if key == "num_fewshot":
            self.download()

    def fewshot_docs(self) -> None:
        """The demonstrations are part of a document's prompt, which stays one message."""

    def fewshot_context(self, doc: Document, num_fewshot: int, **options: Any) -> Any:
        if options.get("system_instruction") and not options.get("apply_chat_template"):
            options["system_instruction"] += "\n"
        return super().fewshot_context(doc, 0, **options)

    def build_all_requests(self, **options: Any) -> None:
        generation = self.config.generation_kwargs
        if options.get("apply_chat_template") and generation["until"] == [*self.game.run_on_signs]:
            # A chat model ends its own turn, and a server applies stop strings inside its thinking.
            generation["until"] = []
        # The cache's key leaves out which puzzles were asked for, and it would save no time.
        super().build_all_requests(**options | {"cache_requests": False})

    def apply_filters(self) -> Any:
        if not self.config.metadata.get("think_end_token"):  # lm-eval has then cut the thinking out
            for request in self.instances:
                request.resps = [_in_context(request.args[0], reply) for reply in request.resps]
        return super().apply_filters()

    def process_results(self, doc: Document, results: list[str | None]) -> dict[str, float]:
        metrics = score(Puzzle.parse(doc["puzzle"]), results[0], self._most_steps)
        self._metrics |= {name: is_better_higher(name) for name in metrics}
        return metrics

    def aggregation(self) -> dict[str, Any]:
        return defaultdict(lambda: mean)

    def higher_is_better(self) -> dict[str, bool]:
        return self._metrics
