"""An ordered, bounded map over worker processes, which ends with an error if one of them dies.

The standard library's pools share one pipe among the workers, and hang if a worker is killed while it
writes there. Here each worker has a pipe of its own, which its death closes.
"""

import multiprocessing
import os
import pickle
import signal
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import TypeVar

from khichdi.cli.failures import STOP_SIGNALS, explain
from khichdi.errors import KhichdiError

T = TypeVar("T")
R = TypeVar("R")


def in_workers(
    work: Callable[[T], R], items: Iterator[T | None], jobs: int
) -> Generator[tuple[T, R], None, None]:
    """Yield each item with its result. If `items` fails, the results before that are yielded first.

    None among the items says that the next may be long in coming, and so no result should wait for it.
    """
    # Otherwise each worker's numerical libraries would start a thread for every core.
    os.environ.setdefault("OMP_NUM_THREADS", str(max(1, (os.cpu_count() or 1) // jobs)))
    # Forking would copy the threads and GPU state of a loaded model.
    context = multiprocessing.get_context("spawn")
    pickled = pickle.dumps(work)
    briefed: set[Connection] = set()
    processes = []
    idle: SimpleQueue[Connection] = SimpleQueue()
    threads = ThreadPoolExecutor(jobs)
    pending: deque[tuple[T, Future[R]]] = deque()

    def start_worker() -> None:
        ours, theirs = context.Pipe()
        with theirs, _signals_deferred():
            process = context.Process(target=_serve, args=(theirs,), daemon=True)
            process.start()
            processes.append(process)
        idle.put(ours)

    def ask(item: T) -> R:
        connection = idle.get()
        try:
            connection.send((None if connection in briefed else pickled, item))
            briefed.add(connection)
            result: R = connection.recv()
        except (EOFError, OSError) as error:
            raise KhichdiError(
                "a worker process died, perhaps for lack of memory; try fewer --jobs"
            ) from error
        finally:
            idle.put(connection)
        if isinstance(result, KhichdiError):
            raise result
        return result

    def finished(leaving: int) -> Iterator[tuple[T, R]]:
        while len(pending) > leaving or (pending and pending[0][1].done()):
            item, future = pending.popleft()
            yield item, future.result()

    try:
        while True:
            try:
                item = next(items)
            except StopIteration:
                break
            except KhichdiError:
                yield from finished(0)
                raise
            if item is None:
                yield from finished(0)
                continue
            if len(processes) < jobs:
                start_worker()
            pending.append((item, threads.submit(ask, item)))
            yield from finished(2 * jobs)
        yield from finished(0)
    finally:
        for process in processes:
            process.kill()
            process.join()
        threads.shutdown(cancel_futures=True)


@contextmanager
def _signals_deferred() -> Iterator[None]:
    """A worker that is still starting prints a traceback if it gets Ctrl-C, or if its parent stops."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    resource_tracker.ensure_running()  # which would clear the mask
    caught: list[int] = []
    heeded = [each for each in (signal.SIGINT, *STOP_SIGNALS) if signal.getsignal(each) != signal.SIG_IGN]
    handlers = {each: signal.signal(each, lambda number, _: caught.append(number)) for each in heeded}
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])  # the worker inherits this
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        for each, handler in handlers.items():
            signal.signal(each, handler)
        for number in caught:
            signal.raise_signal(number)


def _serve(connection: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C
    first = work = None
    with suppress(EOFError, ConnectionError):  # the parent has gone
        while True:
            try:
                pickled, item = connection.recv()
                first = first or pickled
                work = work or pickle.loads(first)
                connection.send(work(item))
            except ConnectionError:
                raise
            except Exception as error:
                if (message := explain(error)) is None:
                    raise
                connection.send(KhichdiError(message))
                return
