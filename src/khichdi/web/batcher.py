"""Join concurrent requests into batches, for the two threads that run the pipeline."""

import asyncio
import logging
import traceback
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from io import BytesIO
from itertools import islice

from khichdi.doc import Doc
from khichdi.errors import InputError
from khichdi.fields import Script
from khichdi.pipeline import Pipeline

Render = Callable[[Iterable[Doc]], Iterable[bytes]]
"""Turns a request's Docs, all of which it must read, into the pieces of the answer."""

# The most that a batch holds. A larger request runs alone, on a thread where it holds up no batch.
BATCH_CHARACTERS = 30_000

log = logging.getLogger("khichdi.web")


class QueueFullError(Exception):
    pass


class AnalysisError(Exception):
    """A fault of ours. It has no message, as one could quote a user's text."""


@dataclass(slots=True, eq=False)
class _Job:
    texts: list[str]
    script: Script
    size: int
    render: Render
    answer: asyncio.Future[bytes]


@dataclass(slots=True)
class _Lane:
    waiting: deque[_Job] = field(default_factory=deque)
    worker: asyncio.Task[None] | None = None


class Batcher:
    """A request never waits for company: a batch is whatever arrived while the last one ran."""

    def __init__(self, nlp: Pipeline, *, max_requests: int, max_characters: int) -> None:
        self._nlp = nlp
        self._max_requests = max_requests
        self._max_characters = max_characters
        self._small, self._large = _Lane(), _Lane()
        self._characters = 0

    @property
    def waiting(self) -> int:
        return len(self._small.waiting) + len(self._large.waiting)

    def check_room(self, characters: int = 0) -> None:
        if self.waiting >= self._max_requests or self._characters + characters > self._max_characters:
            raise QueueFullError

    def submit(self, texts: list[str], script: Script, render: Render) -> asyncio.Future[bytes]:
        """Cancelling the answer withdraws the request."""
        # An empty text costs something too.
        size = sum(map(len, texts)) + len(texts)
        self.check_room(size)
        job = _Job(texts, script, size, render, asyncio.get_running_loop().create_future())
        lane = self._large if size > BATCH_CHARACTERS else self._small
        lane.waiting.append(job)
        self._characters += size
        job.answer.add_done_callback(lambda _: self._leave(lane, job))
        if lane.worker is None or lane.worker.done():
            lane.worker = asyncio.create_task(self._work(lane))
        return job.answer

    def _leave(self, lane: _Lane, job: _Job) -> None:
        if job in lane.waiting:
            lane.waiting.remove(job)
            self._characters -= job.size

    async def _work(self, lane: _Lane) -> None:
        while lane.waiting:
            await self._answer(self._take_batch(lane))

    def _take_batch(self, lane: _Lane) -> list[_Job]:
        """The oldest request, and those of its script that fit beside it."""
        first, *others = lane.waiting
        jobs, size = [first], first.size
        for job in others:
            if job.script == first.script and size + job.size <= BATCH_CHARACTERS:
                jobs.append(job)
                size += job.size
        for job in jobs:
            self._leave(lane, job)
        return jobs

    async def _answer(self, jobs: list[_Job]) -> None:
        for job, result in zip(jobs, await asyncio.to_thread(self._run, jobs), strict=True):
            if job.answer.cancelled():
                continue
            if isinstance(result, Exception):
                job.answer.set_exception(result)
            else:
                job.answer.set_result(result)

    def _run(self, jobs: list[_Job]) -> list[bytes | Exception]:
        try:
            docs = self._nlp.pipe((text for job in jobs for text in job.texts), script=jobs[0].script)
            bodies: list[bytes | Exception] = []
            for job in jobs:
                body = BytesIO()
                for piece in job.render(islice(docs, len(job.texts))):
                    if job.answer.cancelled() and job is jobs[-1]:  # nobody waits for the rest
                        break
                    body.write(piece)
                bodies.append(body.getvalue())
            return bodies
        except Exception as error:
            if len(jobs) > 1:
                # One request's failure must not be its neighbours'.
                return [result for job in jobs for result in self._run([job])]
            if isinstance(error, InputError):
                return [error]
            log.error("%s at\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
            return [AnalysisError()]
