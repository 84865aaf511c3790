"""lm-eval's Hugging Face model, with faster generation that resumes after a kill."""

import json
import logging
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from lm_eval.api.instance import Instance
from lm_eval.models.huggingface import HFLM
from lm_eval.models.utils import normalize_gen_kwargs, postprocess_generated_text
from tqdm import tqdm

from checker import Game24Error
from game24_records.files import fingerprint
from game24_records.responses import CUT_OFF
from game24_records.usage import Usage
from lm_eval_tasks.models.generating import require_room
from lm_eval_tasks.models.local import choosing, decoding, stock
from lm_eval_tasks.models.local.architectures import adapts_layers_alone, has_plain_attention
from lm_eval_tasks.models.local.stopping import Ending
from lm_eval_tasks.models.reply import Reply
from synthesis.api.journal import Choice, Journal

_log = logging.getLogger(__name__)
_NO_EFFECT_ON_CHOICE = {
    *("bos_token_id", "eos_token_id", "pad_token_id", "use_cache", "max_length", "max_new_tokens"),
    *("output_attentions", "output_hidden_states", "transformers_version", "_from_model_config"),
}


def _settings(request: Instance, default_budget: int) -> dict[str, Any]:
    settings = dict(normalize_gen_kwargs(request.args[1], default_budget))
    seed = settings.pop("seed", None)
    if not settings["do_sample"]:
        return settings
    if settings.get("temperature", 0) <= 0:
        raise Game24Error("sampling needs a temperature above 0")
    return settings | {"seed": torch.initial_seed() if seed is None else seed}


class FastLM(HFLM):
    """Generates what HFLM would, but keeps to the budget and lets a model finish its thinking.

    Each response is stored in the folder `journal`, if there is one, and is never generated twice.
    """

    def __init__(self, *, journal: Path | None = None, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._journal = Journal(journal) if journal else None
        self._parameter_count = self._model.num_parameters()  # packed weights are not parameters

    def get_model_info(self) -> dict[str, Any]:
        return {**super().get_model_info(), "model_num_parameters": self._parameter_count}

    def generate_until(self, requests: list[Instance], disable_tqdm: bool = False) -> list[Reply]:
        keys: list[str] = []
        groups: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
        repeats: Counter[tuple[str, str]] = Counter()
        for request in requests:
            settings = _settings(request, self.max_gen_toks)
            written = json.dumps(settings, sort_keys=True)
            asked = fingerprint([request.args[0], written])
            # Each sample has its own key and so its own draws. Were they taken in the order in
            # which they end, a resumed run would hold too many short ones.
            keys.append(f"{asked} {repeats[request.task_name, asked]}")
            repeats[request.task_name, asked] += settings["do_sample"]
            groups[request.task_name, written][keys[-1]] = request.args[0]
        replies = self._stored()
        for (_, written), contexts in groups.items():
            if missing := {key: text for key, text in contexts.items() if key not in replies}:
                finished = self._generate(missing, json.loads(written))
                for key, reply in tqdm(finished, "Generating", len(missing), disable=disable_tqdm):
                    self._store(key, reply)
                    replies[key] = reply
        for request, key in zip(requests, keys, strict=True):
            self.cache_hook.add_partial("generate_until", request.args, replies[key])
        return [replies[key] for key in keys]

    def _stored(self) -> dict[str, Reply]:
        return {
            key: Reply(sample.text, cut_off=sample.cut_off, usage=sample.usage)
            for key, samples in (self._journal.samples if self._journal else {}).items()
            for sample in samples
        }

    def _store(self, key: str, reply: Reply) -> None:
        if self._journal and reply.usage:
            choice = Choice(str(reply), CUT_OFF if reply.cut_off else "stop")
            self._journal.add(key, [choice], reply.usage)

    def _generate(
        self, by_key: dict[str, str], settings: dict[str, Any]
    ) -> Iterator[tuple[str, Reply]]:
        keys, contexts = list(by_key), list(by_key.values())
        settings.pop("seed", None)  # it is part of each key
        seeds = [int(fingerprint(key), 16) for key in keys]
        budget, ending = settings.pop("max_gen_toks"), self._ending(settings.pop("until"))
        prompts = self._prompts(contexts, budget)
        own = self.model.generation_config.to_diff_dict()
        own = {key: value for key, value in own.items() if key not in _NO_EFFECT_ON_CHOICE}
        # Left unsaid, transformers would sample from the likeliest 50 tokens alone.
        settings = {"top_k": own.get("top_k", 0)} | settings

        def stopped(draft: decoding.Draft) -> bool:
            return ending.is_reached(contexts[draft[0]], draft[1])

        if obstacle := self._obstacle(own | settings):
            _log.warning("Generating with transformers, which is slower, because of %s", obstacle)
            finished = stock.generate(
                self, contexts, seeds, budget=budget, settings=settings, stopped=stopped
            )
        else:
            choose = choosing.chooser(own | settings, prompts, seeds)
            finished = decoding.generate(
                self.model, prompts, budget=budget, choose=choose, stopped=stopped
            )
        for index, tokens in finished:
            cut_off = len(tokens) >= budget and not stopped((index, tokens))
            usage = Usage(1, len(prompts[index]), len(tokens))
            text = self._text(ending, contexts[index], tokens)
            yield keys[index], Reply(text, cut_off=cut_off, usage=usage)

    def _prompts(self, contexts: list[str], budget: int) -> list[list[int]]:
        encoded = {context: self.tok_encode(context) for context in set(contexts)}
        require_room(max(map(len, encoded.values())), budget, self.max_length)
        return [encoded[context] for context in contexts]

    def _ending(self, stops: list[str]) -> Ending:
        ends = self.model.generation_config.eos_token_id
        end_tokens = {self.eot_token_id, *(ends if isinstance(ends, list) else [ends])}
        return Ending(self.tokenizer, end_tokens, stops)

    def _obstacle(self, settings: dict[str, Any]) -> str | None:
        """The first thing that our own decoding does not cover."""
        found = {
            "the model's architecture": not has_plain_attention(self.model.config),
            "the kind of adapter": not adapts_layers_alone(self.model),
            "mixed precision": self.mixed_precision_dtype is not None,
            "several devices": len({weight.device for weight in self.model.parameters()}) > 1,
            **{f"`{name}`": name not in choosing.SETTINGS for name in settings},
        }
        return next((name for name, applies in found.items() if applies), None)

    def _text(self, ending: Ending, context: str, tokens: list[int]) -> str:
        """lm-eval's `think_end_token`, a text or an id, asks for what follows it alone."""
        marker = self.think_end_token
        if marker in tokens:
            return ending.text("", tokens[len(tokens) - tokens[::-1].index(marker) :]).lstrip()
        marker = marker if isinstance(marker, str) else None
        return str(postprocess_generated_text(ending.text(context, tokens), None, marker))
