"""The paper's teacher: one-step ToT, in which a whole search is one reply."""

import json
from pathlib import Path

from checker.games.prompts import prompt
from synthesis.api.client import Client
from synthesis.api.jobs import Row, TeacherRun, run_jobs, usage_fields
from synthesis.api.served_model import Teacher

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


def ask_onestep(
    teacher: Teacher, folder: Path, puzzles: list[str], *, samples: int, structured: bool
) -> TeacherRun:
    options = {"response_format": _JSON_REPLY} if structured else {}

    async def work(client: Client, job: Row) -> list[Row]:
        return [
            {
                "response": _as_text(sample.text) if structured else sample.text,
                "finish": sample.finish,
                **usage_fields(sample.usage, teacher),
            }
            for sample in await client.sample(prompt(job["puzzle"]), samples, **options)
        ]

    jobs = [{"puzzle": puzzle, "method": "onestep_tot"} for puzzle in puzzles]
    return run_jobs(teacher, folder, jobs, work)
