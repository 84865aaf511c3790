"""The paper's teacher: one-step ToT, in which a whole search is one reply."""

import json
from dataclasses import replace
from typing import Final

from checker import Puzzle
from checker.games import Game
from game24_records.responses import Response
from synthesis.api.client import Client, Request
from synthesis.api.jobs import Job, sampling_job

METHOD: Final = "onestep_tot"
_FIELDS = ("Steps", "Answer")
_JSON_REPLY = {
    "type": "json_schema",
    "json_schema": {
        "name": "game24",
        "strict": True,
        "schema": {
            "type": "object",
            "properties": {name: {"type": "string"} for name in _FIELDS},
            "required": list(_FIELDS),
            "additionalProperties": False,
        },
    },
}


def _as_text(reply: str) -> str:
    """A JSON reply in the form of the demonstrations, which is what a student should learn."""
    try:
        fields = json.loads(reply)
        steps, answer = (fields[name].removeprefix(f"{name}:").strip() for name in _FIELDS)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return reply
    return f"Steps:\n{steps}\nAnswer: {answer}"


def onestep_job(game: Game, puzzle: Puzzle, *, samples: int, structured: bool) -> Job:
    options = {"response_format": _JSON_REPLY} if structured else {}
    job = sampling_job(puzzle, METHOD, Request(game.prompt(puzzle, METHOD), samples, options))

    async def work(client: Client, blank: Response) -> list[Response]:
        return [replace(r, text=r.text and _as_text(r.text)) for r in await job.work(client, blank)]

    return job._replace(work=work) if structured else job
