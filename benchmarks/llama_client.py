"""As a script: start llama.cpp's server, have it answer a file of requests, and stop it.

Usage: llama_client.py REQUESTS REPLIES SERVER --parallel SLOTS [the server's other options]

This client does nothing else and imports little, so nearly all of its time is the server's.
"""

import json
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.client import HTTPConnection
from os.path import commonprefix
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

_HOST = "127.0.0.1"


def _post(port: int, path: str, body: dict[str, Any]) -> Any:
    connection = HTTPConnection(_HOST, port)
    connection.request("POST", path, json.dumps(body))
    with connection.getresponse() as response:
        if response.status != 200:
            raise ConnectionError(f"the server answered {response.read()!r}")
        return json.load(response)


def _complete(port: int, request: dict[str, Any]) -> Any:
    greedy = {"temperature": 0, "top_k": 1, "samplers": ["top_k"], "cache_prompt": True}
    return _post(port, "/completion", greedy | request)


def _share_prompt(port: int, prompt: list[int], slots: int) -> None:
    """Left to itself, the server would read the shared prompt once in every slot."""
    _complete(port, {"prompt": prompt, "n_predict": 1, "id_slot": 0})
    for slot in range(slots):
        _post(port, f"/slots/{slot}?action={'restore' if slot else 'save'}", {"filename": "prompt"})


def _is_ready(port: int) -> bool:
    connection = HTTPConnection(_HOST, port)
    try:
        connection.request("GET", "/health")
    except ConnectionError:
        return False
    with connection.getresponse() as response:
        return response.status == 200


def answer(requests: list[dict[str, Any]], command: list[str]) -> list[Any]:
    slots = int(command[command.index("--parallel") + 1])
    with socket.create_server((_HOST, 0)) as probe:
        port = probe.getsockname()[1]
    options = ["--host", _HOST, "--port", str(port), "--slot-save-path"]
    with TemporaryDirectory() as saved, subprocess.Popen([*command, *options, saved]) as server:
        try:
            while not _is_ready(port):
                if server.poll() is not None:
                    raise RuntimeError("the server did not start")
                time.sleep(0.02)
            _share_prompt(port, commonprefix([request["prompt"] for request in requests]), slots)
            with ThreadPoolExecutor(slots) as pool:
                return list(pool.map(partial(_complete, port), requests))
        finally:
            server.kill()


if __name__ == "__main__":
    asked, answered = map(Path, sys.argv[1:3])
    answered.write_text(json.dumps(answer(json.loads(asked.read_text()), sys.argv[3:])))
