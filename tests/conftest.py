import os
import socket
import subprocess
import time
from pathlib import Path

import pytest
from hypothesis import settings

from tests.commands import run, running
from tests.fake_teacher import serving
from tests.tiny import INSTRUCT, make_tiny_model

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=300)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith("OPENAI_")]:
        monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def shared():
    """Recorded model output, which is not ours to distribute."""
    folder = Path(__file__).parents[2] / "shared"
    if not (folder / "recorded").is_dir():
        pytest.skip("no recorded output beside the checkout")
    return folder


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    return make_tiny_model(tmp_path_factory.mktemp("tiny"))


@pytest.fixture(scope="session")
def dataset(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    run("game24", "synthesize", "--teacher", "search", "--rows", 24, "--out", folder)
    return folder


@pytest.fixture
def teacher():
    with serving() as server:
        yield server


@pytest.fixture(scope="session")
def real_server():
    """The base URL of `transformers serve`, with an instruct model."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = probe.getsockname()
    options = ("--host", address[0], "--port", address[1], "--device", "cpu")
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with running("transformers", "serve", INSTRUCT, *options, **quiet) as server:
        while True:
            assert server.poll() is None, "transformers serve did not start"
            with socket.socket() as client:
                if client.connect_ex(address) == 0:
                    break
            time.sleep(0.2)
        yield "http://{}:{}/v1".format(*address)
