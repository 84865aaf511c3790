"""lm-eval's Hugging Face model, with faster generation."""

import json
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import torch
from lm_eval.api.instance import Instance
from lm_eval.models.huggingface import HFLM
from lm_eval.models.utils import (
    handle_stop_sequences,
    normalize_gen_kwargs,
    postprocess_generated_text,
)
from tqdm import tqdm

from checker import Game24Error
from lm_eval_tasks.models.local.architectures import has_plain_attention
from lm_eval_tasks.models.local.decoding import generate

_SAMPLING = {"do_sample", "temperature", "top_k", "top_p"}
_UNDERSTOOD = _SAMPLING | {"until", "max_gen_toks", "seed"}
_NO_EFFECT_ON_CHOICE = {
    *("bos_token_id", "eos_token_id", "pad_token_id", "use_cache", "max_length"),
    *("output_attentions", "output_hidden_states", "transformers_version", "_from_model_config"),
}
_DEFAULT_TOP_K = 50  # what transformers samples with when nothing says otherwise


class FastLM(HFLM):
    """Generates what HFLM would. Models and settings that it does not cover go to HFLM."""

    def generate_until(self, requests: list[Instance], disable_tqdm: bool = False) -> list[str]:
        groups: dict[str, list[int]] = defaultdict(list)
        for index, request in enumerate(requests):
            groups[f"{request.task_name} {json.dumps(request.args[1], sort_keys=True)}"].append(
                index
            )
        texts: dict[int, str] = {}
        for indices in groups.values():
            group = [requests[index] for index in indices]
            texts.update(zip(indices, self._generate(group, disable_tqdm), strict=True))
        return [texts[index] for index in range(len(requests))]

    def _generate(self, requests: list[Instance], quiet: bool) -> list[str]:
        settings = dict(normalize_gen_kwargs(requests[0].args[1], self.max_gen_toks))
        budget = settings["max_gen_toks"]
        contexts = [request.args[0] for request in requests]
        encoded = {context: self.tok_encode(context) for context in set(contexts)}
        longest = max(map(len, encoded.values()))
        if longest + budget > self.max_length:
            raise Game24Error(
                f"a prompt of {longest} tokens and a budget of {budget} do not fit the model's "
                f"context of {self.max_length}: lower --max-tokens"
            )
        defaults = self.model.generation_config.to_diff_dict()
        if not self._covers(settings, defaults):
            return list(super().generate_until(requests, disable_tqdm=quiet))
        eos = self.tok_decode(self.eot_token_id, skip_special_tokens=False)
        stops = handle_stop_sequences(settings["until"], eos=eos)
        finished = generate(
            self.model,
            [encoded[context] for context in contexts],
            budget=budget,
            choose=_chooser(defaults | settings),
            stopped=self._stopper(stops),
        )
        texts = [""] * len(requests)
        for index, tokens in tqdm(finished, "Generating", total=len(requests), disable=quiet):
            texts[index] = postprocess_generated_text(self.tok_decode(tokens), stops, None)
            self.cache_hook.add_partial("generate_until", requests[index].args, texts[index])
        return texts

    def _covers(self, settings: dict[str, Any], defaults: dict[str, Any]) -> bool:
        return (
            has_plain_attention(self.model.config)
            and settings.keys() <= _UNDERSTOOD
            and defaults.keys() <= _SAMPLING | _NO_EFFECT_ON_CHOICE
            and self.think_end_token is None
            and self.mixed_precision_dtype is None
            and len({parameter.device for parameter in self.model.parameters()}) == 1
        )

    def _stopper(self, stops: list[str]) -> Callable[[list[int]], bool]:
        ends = self.model.generation_config.eos_token_id
        end_tokens = {self.eot_token_id, *(ends if isinstance(ends, list) else [ends])}
        look_back = max((len(stop.encode()) for stop in stops), default=1)

        def stopped(tokens: list[int]) -> bool:
            if tokens[-1] in end_tokens:
                return True
            tail = self.tokenizer.backend_tokenizer.decode(tokens[-look_back:], False)
            return any(stop in tail for stop in stops if stop)

        return stopped


def _chooser(settings: dict[str, Any]) -> Callable[[torch.Tensor], torch.Tensor]:
    if not settings["do_sample"]:
        return lambda logits: logits.max(-1).indices
    temperature, top_p = settings["temperature"], settings.get("top_p", 1.0)
    if temperature <= 0:
        raise Game24Error("sampling needs a temperature above 0")

    def sample(logits: torch.Tensor) -> torch.Tensor:
        vocabulary = logits.shape[-1]
        top = logits.topk(min(settings.get("top_k", _DEFAULT_TOP_K) or vocabulary, vocabulary))
        chances = (top.values.float() / temperature).softmax(-1)
        chances[chances.cumsum(-1) - chances >= top_p] = 0
        return top.indices.gather(-1, torch.multinomial(chances, 1))[:, 0]

    return sample
