"""Join concurrent requests into batches for the one thread that runs the pipeline."""

import asyncio
import logging
import traceback
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import islice

from khichdi.doc import Doc
from khichdi.errors import InputError
from khichdi.pipeline import Pipeline

Render = Callable[[Iterable[Doc]], bytes]
"""Turns a request's Docs, all of which it must read, into the answer."""

BATCH_CHARACTERS = 50_000

log = logging.getLogger("khichdi.web")


class QueueFullError(Exception):
    pass


class AnalysisError(Exception):
    """A fault of ours. It has no message, as one could quote a user's text."""


@dataclass(slots=True)
class _Job:
    texts: list[str]
    size: int
    render: Render
    answer: asyncio.Future[bytes]


class Batcher:
    """A request never waits for company: a batch is whatever arrived while the last one ran."""

    def __init__(self, nlp: Pipeline, *, max_requests: int, max_characters: int) -> None:
        self._nlp = nlp
        self._max_requests = max_requests
        self._max_characters = max_characters
        self._waiting: deque[_Job] = deque()
        self._characters = 0
        self._worker: asyncio.Task[None] | None = None

    @property
    def waiting(self) -> int:
        return len(self._waiting)

    def check_room(self, characters: int = 0) -> None:
        if self.waiting >= self._max_requests or self._characters + characters > self._max_characters:
            raise QueueFullError

    async def submit(self, texts: list[str], render: Render) -> bytes:
        # An empty text costs something too.
        size = sum(map(len, texts)) + len(texts)
        self.check_room(size)
        job = _Job(texts, size, render, asyncio.get_running_loop().create_future())
        self._waiting.append(job)
        self._characters += size
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._work())
        return await job.answer

    async def _work(self) -> None:
        while self._waiting:
            jobs = [self._waiting.popleft()]
            size = jobs[0].size
            while self._waiting and size + self._waiting[0].size <= BATCH_CHARACTERS:
                jobs.append(self._waiting.popleft())
                size += jobs[-1].size
            self._characters -= size
            for job, result in zip(jobs, await asyncio.to_thread(self._run, jobs), strict=True):
                if job.answer.cancelled():
                    continue
                if isinstance(result, Exception):
                    job.answer.set_exception(result)
                else:
                    job.answer.set_result(result)

    def _run(self, jobs: list[_Job]) -> list[bytes | Exception]:
        try:
            docs = self._nlp.pipe(text for job in jobs for text in job.texts)
            return [job.render(islice(docs, len(job.texts))) for job in jobs]
        except Exception as error:
            if len(jobs) > 1:
                # One request's failure must not be its neighbours'.
                return [result for job in jobs for result in self._run([job])]
            if isinstance(error, InputError):
                return [error]
            log.error("%s at\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
            return [AnalysisError()]
