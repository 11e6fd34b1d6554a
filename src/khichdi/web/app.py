"""The routes of `khichdi serve`."""

import asyncio
from collections.abc import AsyncIterator
from importlib.metadata import version
from typing import Annotated, Any, Literal

from fastapi import FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, StreamingResponse
from starlette.requests import ClientDisconnect

from khichdi.errors import KhichdiError
from khichdi.fields import Script
from khichdi.pipeline import MAX_TEXT_CHARACTERS, Pipeline
from khichdi.storage.folder import ModelFolder
from khichdi.web.answers import CONLLU, JSON, PICTURE, PREVIEW, Answer
from khichdi.web.batcher import AnalysisError, Batcher, QueueFullError
from khichdi.web.page import page
from khichdi.web.requests import (
    Limits,
    Refusal,
    RefusedError,
    check_size,
    explain,
    parse_body,
    read_body,
    upload_timeout,
)
from khichdi.web.schema import Health, ParseRequest, ParseResponse, Problem

__all__ = ["Limits", "create_app"]

BYTES_AT_ONCE = 2**20


def create_app(nlp: Pipeline, limits: Limits = Limits()) -> FastAPI:  # noqa: B008 (immutable)
    # FastAPI's own documentation pages load their scripts from other sites.
    app = FastAPI(title="Khichdi", version=version("khichdi"), docs_url=None, redoc_url=None)
    batcher = Batcher(nlp, max_requests=limits.waiting_requests, max_characters=limits.waiting_characters)
    home_page = page()
    model, checksum = _identity(nlp)

    async def respond(request: Request, answer: Answer, script: Script | None = None) -> Response:
        chunks = request.stream()
        try:
            check_size(int(request.headers.get("content-length", 0)), limits)
            batcher.check_room()
            asked = parse_body(await read_body(chunks, limits), limits)
            script = _one_script(asked, script)
            nlp.pipe((), script=script)  # refuses a script that this model cannot write
            job = batcher.submit(asked.texts, script, answer.render)
            return _response(await _while_connected(request, job), answer.media_type)
        except RefusedError as refused:
            return Refusal(refused.status, refused.detail, chunks)
        except QueueFullError:
            return Refusal(503, "the queue is full; try again shortly", chunks)
        except ClientDisconnect:
            return Refusal(400, "the connection was closed")
        except KhichdiError as error:
            return Refusal(422, str(error))
        except AnalysisError:
            return Refusal(500, "the analysis failed; the server's log says where")

    @app.post("/parse", **_description(limits))
    async def parse(
        request: Request,
        to: Annotated[Literal["json", "conllu"] | None, Query(alias="format")] = None,
        script: Annotated[Script | None, Query(description="In place of the body's `script`.")] = None,
    ) -> Response:
        """Analyse texts. For CoNLL-U, give `format=conllu` or the header `Accept: text/x-conllu`."""
        wanted = to or request.headers.get("accept", "")
        return await respond(request, CONLLU if "conllu" in wanted else JSON, script)

    @app.get("/health")
    async def health() -> Health:
        return Health(
            status="ok", waiting=batcher.waiting, model=model, checksum=checksum, conventions=nlp.conventions
        )

    @app.get("/", include_in_schema=False)
    async def home() -> HTMLResponse:
        return HTMLResponse(home_page)

    @app.post("/preview", include_in_schema=False)
    async def preview(request: Request) -> Response:
        return await respond(request, PREVIEW)

    @app.post("/picture", include_in_schema=False)
    async def picture(request: Request) -> Response:
        return await respond(request, PICTURE)

    @app.exception_handler(RequestValidationError)
    async def bad_query(request: Request, error: RequestValidationError) -> Response:
        return Refusal(422, explain(error.errors()[0]), request.stream())

    return app


def _identity(nlp: Pipeline) -> tuple[str | None, str | None]:
    """The model's name and checksum. Its path is not for clients to know."""
    if nlp._origin is None:
        return None, None
    folder = ModelFolder.open(nlp._origin[0])
    return str(folder.manifest.get("name") or folder.path.name), folder.checksum


def _one_script(body: ParseRequest, in_query: Script | None) -> Script:
    if in_query and "script" in body.model_fields_set and in_query != body.script:
        raise RefusedError(422, f"script is {in_query!r} in the query but {body.script!r} in the body")
    return in_query or body.script


async def _while_connected(request: Request, job: asyncio.Future[bytes]) -> bytes:
    """The job's result, unless the client leaves first."""
    # Once the body is read, the only message left is that the client has gone.
    gone: asyncio.Future[Any] = asyncio.ensure_future(request.receive())
    try:
        await asyncio.wait([job, gone], return_when=asyncio.FIRST_COMPLETED)
        if not job.done():
            raise ClientDisconnect
        return job.result()
    finally:
        job.cancel()
        gone.cancel()


def _response(content: bytes, media_type: str) -> Response:
    """A large answer goes in slices, as the server would otherwise copy it whole, twice."""
    if len(content) <= BYTES_AT_ONCE:
        return Response(content, media_type=media_type)

    async def slices() -> AsyncIterator[bytes]:
        for start in range(0, len(content), BYTES_AT_ONCE):
            yield content[start : start + BYTES_AT_ONCE]
            await asyncio.sleep(0)  # sending never waits when the client is quick, or gone

    return StreamingResponse(slices(), headers={"Content-Length": str(len(content))}, media_type=media_type)


def _description(limits: Limits) -> dict[str, Any]:
    """/parse reads its own body, to hold it to the limit, so FastAPI has to be told what the body is."""
    problems = {
        400: "The body is not JSON.",
        408: f"{upload_timeout(limits).capitalize()}.",
        413: f"The body is over {limits.body_bytes:,} bytes, or has more than {limits.texts:,} texts, "
        f"or a text of more than {MAX_TEXT_CHARACTERS:,} characters.",
        422: "The body or the query has the wrong shape.",
        503: f"{limits.waiting_requests:,} requests or {limits.waiting_characters:,} characters are waiting.",
    }
    body = {"required": True, "content": {JSON.media_type: {"schema": ParseRequest.model_json_schema()}}}
    return {
        "response_model": ParseResponse,
        "responses": {
            200: {"content": {CONLLU.media_type: {"schema": {"type": "string"}}}},
            **{status: {"model": Problem, "description": text} for status, text in problems.items()},
        },
        "openapi_extra": {"requestBody": body},
    }
