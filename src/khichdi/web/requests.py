"""Read a request within the service's limits, or refuse it."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any, NamedTuple

from fastapi import Response
from pydantic import ValidationError
from starlette.requests import ClientDisconnect
from starlette.types import Receive, Scope, Send

from khichdi.pipeline import MAX_TEXT_CHARACTERS
from khichdi.web.schema import ParseRequest

DRAIN_SECONDS = 5
_HEADERS = {408: {"Connection": "close"}, 503: {"Retry-After": "1"}}


class Limits(NamedTuple):
    """An upload may pause for `stall_seconds`, and take `upload_seconds` in all."""

    body_bytes: int = 2**20
    texts: int = 10_000
    waiting_requests: int = 256
    waiting_characters: int = 4_000_000
    stall_seconds: float = 10
    upload_seconds: float = 120


class RefusedError(Exception):
    def __init__(self, status: int, detail: str) -> None:
        self.status, self.detail = status, detail


class Refusal(Response):
    """Answers at once, then discards the rest of the body.

    A client that is still sending would otherwise see a broken connection, and not the answer.
    """

    def __init__(self, status: int, detail: str, unread: AsyncIterator[bytes] | None = None) -> None:
        super().__init__(json.dumps({"detail": detail}), status, _HEADERS.get(status), "application/json")
        self._unread = unread

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await send({"type": "http.response.start", "status": self.status_code, "headers": self.raw_headers})
        await send({"type": "http.response.body", "body": self.body, "more_body": True})
        if self._unread:
            with suppress(ClientDisconnect, TimeoutError):
                async with asyncio.timeout(DRAIN_SECONDS):
                    async for _ in self._unread:
                        pass
        await send({"type": "http.response.body"})


def check_size(size: int, limits: Limits) -> None:
    if size > limits.body_bytes:
        raise RefusedError(
            413, f"the body is over the limit of {limits.body_bytes:,} bytes; send fewer texts"
        )


async def read_body(chunks: AsyncIterator[bytes], limits: Limits) -> bytearray:
    body = bytearray()
    clock = asyncio.get_running_loop().time
    try:
        async with asyncio.timeout(limits.upload_seconds), asyncio.timeout(limits.stall_seconds) as stall:
            async for chunk in chunks:
                stall.reschedule(clock() + limits.stall_seconds)
                body += chunk
                check_size(len(body), limits)
    except TimeoutError:
        raise RefusedError(408, upload_timeout(limits)) from None
    return body


def upload_timeout(limits: Limits) -> str:
    return f"the upload paused for {limits.stall_seconds:g} s, or took over {limits.upload_seconds:g} s"


def parse_body(body: bytearray, limits: Limits) -> ParseRequest:
    try:
        data = json.loads(body)
    except (ValueError, RecursionError) as error:
        raise RefusedError(400, f"the body is not JSON in UTF-8: {error}") from None
    if not isinstance(data, dict):
        raise RefusedError(422, 'the body must be an object: {"texts": [...]}')
    try:
        request = ParseRequest.model_validate(data)
    except ValidationError as error:
        raise RefusedError(422, explain(error.errors()[0])) from None
    texts = request.texts
    if len(texts) > limits.texts:
        raise RefusedError(413, f"{len(texts):,} texts are over the limit of {limits.texts:,} in a request")
    for index, text in enumerate(texts):
        if len(text) > MAX_TEXT_CHARACTERS:
            raise RefusedError(413, f"texts.{index} is over the limit of {MAX_TEXT_CHARACTERS:,} characters")
    return request


def explain(error: Any) -> str:
    """One of pydantic's errors, in a line."""
    return f"{'.'.join(map(str, error['loc'])) or 'body'}: {error['msg']}"
