"""The routes of `khichdi serve`, and its limits."""

import asyncio
import json
from collections.abc import AsyncIterator, Iterable
from contextlib import suppress
from importlib.metadata import version
from io import BytesIO
from itertools import count
from typing import Annotated, Any, Literal, NamedTuple

from fastapi import FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse
from pydantic import ValidationError
from pydantic_core import PydanticSerializationError, to_json
from starlette.requests import ClientDisconnect
from starlette.types import Receive, Scope, Send

from khichdi.doc import Doc
from khichdi.errors import InputError
from khichdi.formats.conllu import to_conllu
from khichdi.formats.writers import json_line
from khichdi.pipeline import MAX_TEXT_CHARACTERS, Pipeline
from khichdi.web.batcher import AnalysisError, Batcher, QueueFullError
from khichdi.web.page import analysis, page
from khichdi.web.schema import Health, ParseRequest, ParseResponse, Problem

MEDIA_TYPES = {"json": "application/json", "conllu": "text/x-conllu", "preview": "text/html"}
DRAIN_SECONDS = 5


class Limits(NamedTuple):
    body_bytes: int = 2**20
    texts: int = 10_000
    waiting_requests: int = 256
    waiting_characters: int = 4_000_000


class _RefusedError(Exception):
    def __init__(self, status: int, detail: str) -> None:
        self.status, self.detail = status, detail


class _Refusal(Response):
    """Answers at once, then discards the rest of the body.

    A client that is still sending would otherwise see a broken connection, and not the answer.
    """

    def __init__(self, status: int, detail: str, unread: AsyncIterator[bytes] | None = None) -> None:
        headers = {"Retry-After": "1"} if status == 503 else None
        super().__init__(json.dumps({"detail": detail}), status, headers, MEDIA_TYPES["json"])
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


def create_app(nlp: Pipeline, limits: Limits = Limits()) -> FastAPI:  # noqa: B008 (immutable)
    # FastAPI's own documentation pages load their scripts from other sites.
    app = FastAPI(title="Khichdi", version=version("khichdi"), docs_url=None, redoc_url=None)
    batcher = Batcher(nlp, max_requests=limits.waiting_requests, max_characters=limits.waiting_characters)
    home_page = page()

    async def answer(request: Request, to: str) -> Response:
        chunks = request.stream()
        try:
            _check_size(int(request.headers.get("content-length", 0)), limits)
            batcher.check_room()
            body = bytearray()
            async for chunk in chunks:
                body += chunk
                _check_size(len(body), limits)
            content = await batcher.submit(_texts(body, limits), lambda docs: _render(docs, to))
        except _RefusedError as refused:
            return _Refusal(refused.status, refused.detail, chunks)
        except QueueFullError:
            return _Refusal(503, "the queue is full; try again shortly", chunks)
        except ClientDisconnect:
            return _Refusal(400, "the body was cut short")
        except InputError as error:
            return _Refusal(422, str(error))
        except AnalysisError:
            return _Refusal(500, "the analysis failed; the server's log says where")
        return Response(content, media_type=MEDIA_TYPES[to])

    @app.post("/parse", **_description(limits))
    async def parse(
        request: Request,
        to: Annotated[Literal["json", "conllu"] | None, Query(alias="format")] = None,
    ) -> Response:
        """Analyse texts. For CoNLL-U, give `format=conllu` or the header `Accept: text/x-conllu`."""
        return await answer(
            request, to or ("conllu" if "conllu" in request.headers.get("accept", "") else "json")
        )

    @app.get("/health")
    async def health() -> Health:
        return Health(status="ok", waiting=batcher.waiting)

    @app.get("/", include_in_schema=False)
    async def home() -> HTMLResponse:
        return HTMLResponse(home_page)

    @app.post("/preview", include_in_schema=False)
    async def preview(request: Request) -> Response:
        return await answer(request, "preview")

    @app.exception_handler(RequestValidationError)
    async def bad_query(request: Request, error: RequestValidationError) -> Response:
        return _Refusal(422, _explain(error.errors()[0]), request.stream())

    return app


def _check_size(size: int, limits: Limits) -> None:
    if size > limits.body_bytes:
        raise _RefusedError(
            413, f"the body is over the limit of {limits.body_bytes:,} bytes; send fewer texts"
        )


def _texts(body: bytearray, limits: Limits) -> list[str]:
    try:
        data = json.loads(body)
    except (ValueError, RecursionError) as error:
        raise _RefusedError(400, f"the body is not JSON in UTF-8: {error}") from None
    if not isinstance(data, dict):
        raise _RefusedError(422, 'the body must be an object: {"texts": [...]}')
    try:
        texts = ParseRequest.model_validate(data).texts
    except ValidationError as error:
        raise _RefusedError(422, _explain(error.errors()[0])) from None
    if len(texts) > limits.texts:
        raise _RefusedError(413, f"{len(texts):,} texts are over the limit of {limits.texts:,} in a request")
    for index, text in enumerate(texts):
        if len(text) > MAX_TEXT_CHARACTERS:
            raise _RefusedError(413, f"texts.{index} is over the limit of {MAX_TEXT_CHARACTERS:,} characters")
    return texts


def _explain(error: Any) -> str:
    return f"{'.'.join(map(str, error['loc'])) or 'body'}: {error['msg']}"


def _render(docs: Iterable[Doc], to: str) -> bytes:
    body = BytesIO()
    if to == "json":
        body.write(b'{"docs":[')
        for index, doc in enumerate(docs):
            body.writelines((b"," if index else b"", _json(doc)))
        body.write(b"]}")
    else:
        pieces = map(to_conllu, docs, count(1)) if to == "conllu" else map(analysis, docs)
        body.writelines(map(_utf8, pieces))
    return body.getvalue()


def _json(doc: Doc) -> bytes:
    """Pydantic writes bytes directly, in half the time and far less memory, but not half a surrogate pair."""
    try:
        return to_json(doc.to_dict())
    except PydanticSerializationError:
        return _utf8(json_line(doc.to_dict()))


def _utf8(text: str) -> bytes:
    """Half of a surrogate pair goes out as the JSON escape that it came in as."""
    return text.encode(errors="backslashreplace")


def _description(limits: Limits) -> dict[str, Any]:
    """/parse reads its own body, to hold it to the limit, so FastAPI has to be told what the body is."""
    problems = {
        400: "The body is not JSON.",
        413: f"The body is over {limits.body_bytes:,} bytes, or has more than {limits.texts:,} texts, "
        f"or a text of more than {MAX_TEXT_CHARACTERS:,} characters.",
        422: "The body or the query has the wrong shape.",
        503: f"{limits.waiting_requests:,} requests or {limits.waiting_characters:,} characters are waiting.",
    }
    body = {"required": True, "content": {MEDIA_TYPES["json"]: {"schema": ParseRequest.model_json_schema()}}}
    return {
        "response_model": ParseResponse,
        "responses": {
            200: {"content": {MEDIA_TYPES["conllu"]: {"schema": {"type": "string"}}}},
            **{status: {"model": Problem, "description": text} for status, text in problems.items()},
        },
        "openapi_extra": {"requestBody": body},
    }
