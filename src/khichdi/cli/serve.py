"""`khichdi serve`."""

import sys
from typing import Annotated

import typer

from khichdi.cli import options
from khichdi.errors import KhichdiError
from khichdi.pipeline import load


def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 picks a free port.")] = 8000,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Where to listen. The service has no authentication.")
    ] = "127.0.0.1",
    model: options.Model = "fast",
    lexicon: options.Lexicon = None,
    decoding: options.Decoding = None,
    encoder: options.Encoder = None,
) -> None:
    """Serve the pipeline over HTTP, with a page to try it on."""
    try:
        from khichdi.web.app import create_app
        from khichdi.web.server import address, listen, server
    except ModuleNotFoundError as error:
        raise KhichdiError(
            f'serve needs {error.name}: in Khichdi\'s folder, run pip install ".[serve]"'
        ) from error

    # An empty host, as an unset shell variable gives, would mean every interface.
    with listen(host or "127.0.0.1", port) as listener:
        app = create_app(load(model, lexicon=lexicon, decoding=decoding, encoder=encoder))
        print(f"Khichdi is at {address(listener)} (Ctrl-C stops it)", file=sys.stderr, flush=True)
        server(app).run([listener])
