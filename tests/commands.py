"""Run the commands that users run, and read what they write."""

import io
import json
import os
import subprocess
import sys
from contextlib import contextmanager, redirect_stdout, suppress
from pathlib import Path

import psutil

from checker import Game24Error
from game24.cli import app


def environment(**extra):
    """No key or address of the developer's reaches a test."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("OPENAI_")}
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return inherited | {"PATH": path} | extra


def kill_with_workers(pid):
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(pid)
        for member in [parent, *parent.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                member.kill()


@contextmanager
def running(*command, env=None, **options):
    """A started command. It is killed when the block ends, and so are its workers."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    arguments = list(map(str, command))
    with subprocess.Popen(arguments, env=environment(**env or {}), **pipes | options) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                kill_with_workers(process.pid)


def run(*command, **options):
    """The output of a command that must succeed."""
    with running(*command, **options) as process:
        output, errors = process.communicate()
    assert process.returncode == 0, f"{command}\n{output[-2000:]}\n{errors[-4000:]}"
    return output


def refused(*command, **options):
    """The one-line message of a command that must fail."""
    with running(*command, **options) as process:
        _, errors = process.communicate()
    assert process.returncode != 0
    assert "Traceback" not in errors, errors
    return errors.strip().splitlines()[-1]


def game24(*arguments):
    """The output of the command, run in this process to spare the seconds of its imports."""
    output = io.StringIO()
    with redirect_stdout(output):
        status = app(list(map(str, arguments)), standalone_mode=False)
    assert not status, output.getvalue()
    return output.getvalue()


def refusal(*arguments):
    """The message with which the command fails, run in this process."""
    try:
        output = game24(*arguments)
    except Game24Error as error:
        return str(error)
    raise AssertionError(f"{arguments} was not refused:\n{output}")


def read_lines(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def write_lines(path, rows):
    Path(path).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def samples(folder, task="*"):
    """The rows of the one lm-eval sample log below a folder."""
    (path,) = Path(folder).rglob(f"samples_{task}_2*.jsonl")
    return read_lines(path)
