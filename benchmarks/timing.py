"""Time a call or a whole process."""

import os
import signal
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile, mkdtemp
from threading import TIMEOUT_MAX, Timer

from tests.commands import running


@dataclass(frozen=True, order=True)
class Timing:
    seconds: float
    megabytes: float | None = None

    def __str__(self) -> str:
        seconds = f"{self.seconds:.3g}" if self.seconds < 100 else f"{self.seconds:,.0f}"
        return f"{seconds} s" + (f", {self.megabytes:,.0f} MB" if self.megabytes else "")


@dataclass(frozen=True)
class Result:
    case: str
    ours: Timing
    baseline: Timing | None = None
    against: str = ""

    def __str__(self) -> str:
        ratio = f"{self.baseline.seconds / self.ours.seconds:.1f}x" if self.baseline else ""
        return f"| {self.case} | {self.ours} | {self.against} | {self.baseline or ''} | {ratio} |"


@dataclass(frozen=True)
class Setup:
    scale: int
    student: str | None
    responses: list[Path]
    batch_sizes: list[int]


def new_folder(name: str = "run") -> Path:
    """Our commands do nothing twice in one folder."""
    return Path(mkdtemp(prefix=f"{name}-", dir="."))


def call(function: Callable[..., object], *arguments: object, **options: object) -> Timing:
    began = time.perf_counter()
    function(*arguments, **options)
    return Timing(time.perf_counter() - began)


def process(*command: object, give_up_after: float = TIMEOUT_MAX) -> Timing:
    with TemporaryFile("w+") as errors:
        began = time.perf_counter()
        # A child's peak memory starts from its parent's, so this process imports no torch.
        with running(*command, stdout=subprocess.DEVNULL, stderr=errors) as child:
            deadline = Timer(give_up_after, os.kill, (child.pid, signal.SIGKILL))
            deadline.daemon = True
            deadline.start()
            _, status, usage = os.wait4(child.pid, 0)
            deadline.cancel()
        seconds = time.perf_counter() - began
        errors.seek(0)
        if status and seconds < give_up_after:
            raise RuntimeError(f"{command} failed:\n{errors.read()[-3000:]}")
    return Timing(seconds, usage.ru_maxrss / 1024)
