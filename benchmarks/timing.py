"""Time a call or a whole process."""

import os
import subprocess
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from pkgutil import resolve_name
from tempfile import TemporaryFile, mkdtemp
from threading import TIMEOUT_MAX, Timer
from typing import Any

from tests.commands import kill_with_workers, running


@dataclass(frozen=True, order=True)
class Timing:
    seconds: float
    megabytes: float | None = None
    stopped: bool = False  # before its end

    def __str__(self) -> str:
        seconds = f"{self.seconds:.3g}" if self.seconds < 100 else f"{self.seconds:,.0f}"
        if self.stopped:
            return f"over {seconds} s"
        return f"{seconds} s" + (f", {self.megabytes:,.0f} MB" if self.megabytes else "")


@dataclass(frozen=True)
class Result:
    case: str
    ours: Timing
    baseline: Timing | None = None
    against: str = ""

    def __str__(self) -> str:
        ratio = ""
        if self.baseline:
            ratio = (
                f"{'over ' * self.baseline.stopped}{self.baseline.seconds / self.ours.seconds:.2f}x"
            )
        return f"| {self.case} | {self.ours} | {self.against} | {self.baseline or ''} | {ratio} |"


@dataclass(frozen=True)
class Setup:
    scale: float
    student: str | None
    countdown_student: str | None
    responses: list[Path]
    llama_cpp: Path | None
    batch_sizes: list[int]
    slots: list[int]
    patience: float
    most_tokens: int  # of a response

    def size(self, usual: int) -> int:
        return max(1, round(usual * self.scale))

    def by_size(self, smaller: str, usual: str, larger: str) -> str:
        return smaller if self.scale < 1 else larger if self.scale > 1 else usual

    def fastest(
        self, ours: Timing, run: Callable[[int, float], Timing], choices: Iterable[int]
    ) -> tuple[Timing, int]:
        """A baseline at its best setting. `run` takes one, and the seconds after which to stop."""
        tried: list[tuple[Timing, int]] = []
        for choice in choices:
            limit = min([self.patience * ours.seconds, *(timing.seconds for timing, _ in tried)])
            tried.append((run(choice, min(limit, TIMEOUT_MAX)), choice))
        return min(tried)


def new_folder(name: str = "run") -> Path:
    """Our commands do nothing twice in one folder."""
    return Path(mkdtemp(prefix=f"{name}-", dir="."))


def call(function: Callable[..., object], *arguments: object, **options: object) -> Timing:
    began = time.perf_counter()
    function(*arguments, **options)
    return Timing(time.perf_counter() - began)


def _call_named(function: str, *arguments: object) -> Any:
    return resolve_name(function)(*arguments)


def apart(function: str, *arguments: object) -> Any:
    """Call `module:function` in another process.

    A child's peak memory starts from its parent's, so this process must import no torch.
    """
    with ProcessPoolExecutor(1, get_context("fork")) as pool:
        return pool.submit(_call_named, function, *arguments).result()


def process(*command: object, give_up_after: float = TIMEOUT_MAX, may_fail: bool = False) -> Timing:
    """`may_fail` allows a failure that prints no error, as a wrong answer is."""
    with TemporaryFile("w+") as errors:
        began = time.perf_counter()
        with running(*command, stdout=subprocess.DEVNULL, stderr=errors) as child:
            deadline = Timer(give_up_after, kill_with_workers, [child.pid])
            deadline.daemon = True
            deadline.start()
            _, status, usage = os.wait4(child.pid, 0)
            deadline.cancel()
        seconds = time.perf_counter() - began
        errors.seek(0)
        said, stopped = errors.read(), seconds >= give_up_after
        if status and not stopped and not (may_fail and "Error" not in said):
            raise RuntimeError(f"{command} failed:\n{said[-3000:]}")
    return Timing(seconds, usage.ru_maxrss / 1024, stopped)
