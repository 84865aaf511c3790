"""An OpenAI-compatible server on loopback that plays the games, and fails when told to."""

import asyncio
import re
import threading
import time
from contextlib import contextmanager
from fractions import Fraction

from aiohttp import web

from checker import Puzzle
from checker.games.prompts import worked_solution
from checker.moves import moves
from checker.solver import reachable, solve


def play(prompt):
    """A perfect reply to any of our prompts."""
    text, rest = re.findall(r"Input: (.*)\n((?:(?!Input:).*\n)*)", prompt)[-1]
    numbers, _, target = text.partition(" -> ")
    state, target = tuple(map(Fraction, numbers.split())), int(target or 24)
    if "List possible" in prompt:
        steps = sorted(moves(state), key=lambda move: not reachable(move.remaining, target))
        offered = [*steps[-5:], *steps[:2]]
        return "Certainly!\n" + "\n".join(f"{n}. {step}" for n, step in enumerate(offered, 1))
    if "one word" in prompt:
        return "Let me see.\n**sure**" if reachable(state, target) else "That is impossible."
    if not reachable(state, target):
        return "There is no solution."
    return f"Answer: {solve(text)} = {target}" if rest else worked_solution(Puzzle.parse(text))


def error(status, message, **fields):
    body = {"error": {"message": message, **fields}}
    return web.json_response(body, status=status, headers={"retry-after-ms": "1"})


def budget_of(body):
    return body.get("max_tokens") or body["max_completion_tokens"]


class TokenLimit:
    """A fault: as at OpenAI, a request's whole budget counts against a refilling allowance."""

    def __init__(self, tokens, seconds):
        self._size, self._rate = tokens, tokens / seconds
        self._left, self._at = tokens, time.monotonic()
        self.granted = self.refusals = 0

    def __call__(self, body):
        asked = len(body["messages"][-1]["content"]) // 4 + budget_of(body) * body.get("n", 1)
        now = time.monotonic()
        self._left, self._at = min(self._size, self._left + (now - self._at) * self._rate), now
        if asked > self._size:
            return error(429, f"Request too large: Limit {self._size}, Requested {asked}")
        if asked > self._left:
            self.refusals += 1
            return web.json_response({"error": {"message": "Rate limit reached"}}, status=429)
        self._left -= asked
        self.granted += asked
        return None


class FakeTeacher:
    """`fault(body)` may return a response to send in place of the completion."""

    def __init__(self):
        self.latency = 0
        self.fault = lambda body: None
        self.reply = play
        self.finish = "stop"
        self.thinking_tokens = 0  # that it needs before it answers
        self.most_choices = 128
        self.usage = {"prompt_tokens": 100, "completion_tokens": 50}
        self.requests, self.answered = [], []
        self.open = self.most_open = 0
        self.url = None

    def _choice(self, prompt, budget):
        thought = {"reasoning_content": "Let me think."} if self.thinking_tokens else {}
        if self.thinking_tokens > budget:
            return {"message": {"content": "", **thought}, "finish_reason": "length"}
        return {"message": {"content": self.reply(prompt), **thought}, "finish_reason": self.finish}

    async def complete(self, request):
        body = await request.json()
        self.requests.append(body)
        self.open += 1
        self.most_open = max(self.most_open, self.open)
        await asyncio.sleep(self.latency)
        self.open -= 1
        if (response := self.fault(body)) is not None:
            return response
        prompt = body["messages"][-1]["content"]
        self.answered.append(prompt)
        choices = [
            {"index": n, **self._choice(prompt, budget_of(body))}
            for n in range(min(body.get("n", 1), self.most_choices))
        ]
        return web.json_response({"choices": choices, "usage": self.usage})

    async def complete_text(self, request):
        self.requests.append(await request.json())
        return web.json_response({"choices": [{"index": 0, "text": "Answer: none"}]})


@contextmanager
def serving():
    teacher, app, loop = FakeTeacher(), web.Application(), asyncio.new_event_loop()
    app.router.add_post("/v1/chat/completions", teacher.complete)
    app.router.add_post("/v1/completions", teacher.complete_text)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
    loop.run_until_complete(runner.setup())
    loop.run_until_complete(web.TCPSite(runner, "127.0.0.1", 0).start())
    teacher.url = f"http://127.0.0.1:{runner.addresses[0][1]}/v1"
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    try:
        yield teacher
    finally:
        asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
