"""One line, and no traceback, for each way in which the user or the machine can stop a command."""

import signal
import sqlite3
import sys

from khichdi.errors import KhichdiError
from khichdi.formats.terminal import printable

# Windows has no SIGHUP.
STOP_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]

# Libraries in C++ report a lack of memory under error types of their own.
_SIGNS_OF_NO_MEMORY = (
    "bad_alloc",
    "failed to allocate",
    "cannot allocate memory",
    "can't allocate memory",
    "out of memory",
    "failed to map segment",
    "can't start new thread",
)


def explain(error: Exception) -> str | None:
    """None for a bug, whose traceback is wanted."""
    if isinstance(error, KhichdiError):
        return str(error)
    if isinstance(error, MemoryError) or any(sign in str(error).lower() for sign in _SIGNS_OF_NO_MEMORY):
        return "out of memory; try fewer --jobs, or shorter records"
    if isinstance(error, RecursionError):
        return "a record is nested too deeply"
    if isinstance(error, sqlite3.OperationalError):  # SQLite is used only for temporary files
        return f"the temporary folder cannot hold a file: {error}; set TMPDIR"
    return str(error) if isinstance(error, OSError) else None


def tell(message: str) -> None:
    """A message may quote the input, which must not command the terminal."""
    if sys.stderr is not None:
        print("khichdi:", printable(message), file=sys.stderr, flush=True)
