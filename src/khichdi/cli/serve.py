"""`khichdi serve`."""

import re
import sys
from importlib.metadata import PackageNotFoundError, version
from typing import Annotated

import typer

from khichdi.cli import options
from khichdi.errors import KhichdiError
from khichdi.pipeline import load

# Beside a large request, a small one waits this long for the interpreter after each call into a library.
SWITCH_SECONDS = 0.0005
# `fail_fast`, which keeps a list of a million mistakes cheap to refuse, came in this release.
PYDANTIC = (2, 8)
REMEDY = 'in Khichdi\'s folder, run pip install ".[serve]"'


def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 picks a free port.")] = 8000,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Where to listen. The service has no authentication.")
    ] = "127.0.0.1",
    model: options.Model = "fast",
    lexicon: options.Lexicon = None,
    decoding: options.Decoding = None,
    encoder: options.Encoder = None,
    conventions: options.Conventions = None,
) -> None:
    """Serve the pipeline over HTTP, with a page to try it on."""
    _check_libraries()
    from khichdi.web.app import create_app
    from khichdi.web.server import address, listen, server

    # An empty host, as an unset shell variable gives, would mean every interface.
    with listen(host or "127.0.0.1", port) as listener:
        nlp = load(model, lexicon=lexicon, decoding=decoding, encoder=encoder, conventions=conventions)
        app = create_app(nlp)
        sys.setswitchinterval(SWITCH_SECONDS)
        print(f"Khichdi is at {address(listener)} (Ctrl-C stops it)", file=sys.stderr, flush=True)
        server(app).run([listener])


def _check_libraries() -> None:
    try:
        found = {name: version(name) for name in ("fastapi", "uvicorn", "pydantic")}
    except PackageNotFoundError as error:
        raise KhichdiError(f"serve needs {error.name}: {REMEDY}") from error
    if tuple(map(int, re.findall(r"\d+", found["pydantic"])[:2])) < PYDANTIC:
        wanted = ".".join(map(str, PYDANTIC))
        raise KhichdiError(f"serve needs pydantic {wanted} or later, not {found['pydantic']}: {REMEDY}")
