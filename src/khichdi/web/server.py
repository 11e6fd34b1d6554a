"""Listen, and run the service under uvicorn."""

import asyncio
import socket
from typing import Any

import uvicorn
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from uvicorn.protocols.http.h11_impl import H11Protocol

from khichdi.errors import InputError
from khichdi.web.requests import Limits, Refusal

GRACE_SECONDS = 15


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise InputError(f"cannot listen on {host}:{port}: {error.strerror}") from error
    # Connections inherit this. Without it, each answer waits 40 ms between its headers and its body.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://{f'[{host}]' if ':' in host else host}:{port}/"


def server(app: ASGIApp, stall_seconds: float = Limits().stall_seconds) -> uvicorn.Server:
    config = uvicorn.Config(
        _quiet_when_stopped(app),
        http=_closing_when_silent(stall_seconds),
        lifespan="off",
        access_log=False,  # a client may put a user's text in the address
        log_level="warning",
        timeout_graceful_shutdown=GRACE_SECONDS,
    )
    return uvicorn.Server(config)


def _quiet_when_stopped(app: ASGIApp) -> ASGIApp:
    """A forced stop cancels the requests that are left, and uvicorn would log each with a traceback."""

    async def run(scope: Scope, receive: Receive, send: Send) -> None:
        answering = False

        async def noting_send(message: Message) -> None:
            nonlocal answering
            answering = True
            await send(message)

        try:
            await app(scope, receive, noting_send)
        except asyncio.CancelledError:
            if not answering:
                await Refusal(503, "the server is stopping")(scope, receive, send)

    return run


def _closing_when_silent(seconds: float) -> type[H11Protocol]:
    """uvicorn waits for ever for a request's headers, and the application never hears of them."""

    class Protocol(H11Protocol):
        def connection_made(self, transport: Any) -> None:
            super().connection_made(transport)
            self._watch()

        def connection_lost(self, exc: Exception | None) -> None:
            self._timer.cancel()
            super().connection_lost(exc)

        def _watch(self) -> None:
            idle = self.cycle is None or self.cycle.response_complete
            self._timer = self.loop.call_later(seconds, self._check, idle, self.cycle)

        def _check(self, was_idle: bool, last_request: object) -> None:
            if was_idle and self.cycle is last_request:
                self.transport.close()
            else:
                self._watch()

    return Protocol
