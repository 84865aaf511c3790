"""An lm-eval model on the teachers' client, with its journal, retries, pace and cap."""

from pathlib import Path
from typing import Any

from lm_eval.api.instance import Instance

from checker import Puzzle
from game24_records.files import fingerprint
from game24_records.responses import LOG_FILE, Response, write_log
from lm_eval_tasks.models.generating import GeneratingLM, sample_numbers
from lm_eval_tasks.models.reply import Reply
from synthesis.api.client import Request
from synthesis.api.jobs import Job, ServedRun, run_jobs, sampling_job
from synthesis.api.served_model import ServedModel


def _job(request: Instance, method: str) -> Job:
    prompt, settings = request.args
    asked = Request(prompt, request.repeats, {"temperature": settings["temperature"]})
    return sampling_job(Puzzle.parse(request.doc["puzzle"]), method, asked)


def _once(run: ServedRun) -> list[Response]:
    """The run's responses, without the copies that tasks with the same request got."""
    distinct = {fingerprint((s[0].puzzle, s[0].method, s[0].settings)): s for s in run.by_job}
    return [response for some in distinct.values() for response in some]


class ServedLM(GeneratingLM):
    """Two tasks that make the same request share its samples."""

    tokenizer_name = ""

    def __init__(self, model: ServedModel, folder: Path, methods: dict[str, str]) -> None:
        """`methods` gives each task's way of prompting, for the log of an unfinished run."""
        super().__init__()
        self._model, self._folder, self._methods = model, folder, methods
        self.run: ServedRun | None = None

    def apply_chat_template(self, messages: list[dict[str, str]], **_: Any) -> str:
        """The server applies the template, and the client adds the system prompt."""
        return messages[-1]["content"]

    def chat_template(self, *_: Any) -> str:
        return ""

    def get_model_info(self) -> dict[str, Any]:
        refused = self.run.refused_settings & {"temperature", "seed"} if self.run else ()
        return {"refused_settings": sorted(refused)}

    def generate_until(self, requests: list[Instance], disable_tqdm: bool = False) -> list[str]:
        distinct = {id(request): request for request in requests}
        jobs = [_job(request, self._methods[request.task_name]) for request in distinct.values()]
        self.run = run = run_jobs(self._model, self._folder, jobs)
        by_request, log = dict(zip(distinct, run.by_job, strict=True)), self._folder / LOG_FILE
        if run.errors:
            # No metric may count a failed request, so there is only a log of the others.
            write_log(log, _once(run))
            run.raise_if_incomplete(log)
        log.unlink(missing_ok=True)
        numbered = zip(requests, sample_numbers(requests), strict=True)
        responses = (by_request[id(request)][number] for request, number in numbered)
        return [Reply(one.whole_text, cut_off=one.cut_off, usage=one.usage) for one in responses]
