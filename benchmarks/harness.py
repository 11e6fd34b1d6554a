"""Posts to time, and fresh processes on chosen cores to time them in."""

import lzma
import multiprocessing
import os
import random
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from itertools import count, islice
from pathlib import Path
from typing import IO, Any, NamedTuple, TypeVar

T = TypeVar("T")

KHICHDI = Path(sys.executable).with_name("khichdi")
CORES = sorted(os.sched_getaffinity(0))
SHORT_POST = "yaar kal ka match kisne dekha? it ws amazing"


class Cost(NamedTuple):
    cpu: float
    wall: float
    peak_mb: float


def read_posts(folder: Path) -> list[str]:
    """The lines of every .txt and .txt.xz file, in a fixed random order."""
    posts = []
    for path in sorted([*folder.glob("*.txt"), *folder.glob("*.txt.xz")]):
        with (lzma.open if path.suffix == ".xz" else open)(path, "rt", encoding="utf-8-sig") as lines:
            posts += filter(None, map(str.strip, lines))
    random.Random(0).shuffle(posts)
    return posts


def stretch(posts: list[str], n: int) -> Iterator[str]:
    """Any number of posts. A repeated post gains a new word, so that caches never stop being filled."""
    rng = random.Random(0)

    def endless() -> Iterator[str]:
        yield from posts
        for _ in count():
            yield from (f"{post} {''.join(rng.choices('aaeihkmnrstu', k=8))}" for post in posts)

    return islice(endless(), n)


def count_words(posts: Iterable[str]) -> int:
    """Words between white space, so that every system is credited with the same number."""
    return sum(len(post.split()) for post in posts)


@contextmanager
def on_cores(cores: Iterable[int]) -> Iterator[None]:
    """Hold this thread, and the threads and processes that it starts, to these cores."""
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cores)
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)


def fresh(function: Callable[..., T], *arguments: Any, cores: int = 1) -> T:
    """Call a function in a new interpreter, where every cache is cold."""
    with on_cores(CORES[:cores]), ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def command(*arguments: object, cores: int = 1, stdin: IO[str] | None = None) -> Cost:
    """Run a command to its end, with its output thrown away."""
    with on_cores(CORES[:cores]):
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, arguments)), stdin=stdin, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    wall = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return Cost(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss / 1024)
