"""Reading lines from files that may be compressed, and writing files whole or not at all."""

import bz2
import gzip
import io
import lzma
import os
import re
import shutil
import stat
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any, TextIO

from khichdi.errors import InputError

STANDARD_STREAM = "-"
# Room for the longest text allowed with every character escaped, as JSON may have it.
MAX_LINE_CHARACTERS = 16_000_000

_COMPRESSORS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_UNDECODED = re.compile("[\udc80-\udcff]")


def extension(path: str | Path) -> str:
    """What a file's name says that it holds: "csv" for posts.CSV.gz."""
    path = Path(str(path).lower())
    return (path.with_suffix("") if path.suffix in _COMPRESSORS else path).suffix[1:]


def is_compressed(path: str | Path) -> bool:
    return Path(path).suffix.lower() in _COMPRESSORS


def is_standard(path: str | Path | None) -> bool:
    return path is None or str(path) == STANDARD_STREAM


def display_name(path: str | Path) -> str:
    return "standard input" if path == STANDARD_STREAM else str(path)


def check_decoded(text: str, place: str) -> str:
    """Refuse text in which Python has marked bytes that it could not decode."""
    if not text.isascii() and (bad := _UNDECODED.search(text)):
        raise InputError(f"{place}: not UTF-8 (byte 0x{ord(bad[0]) & 0xFF:02x}); save it as UTF-8")
    return text


def read_lines(path: str | Path, encoding: str = "utf-8-sig") -> Iterator[tuple[int, str]]:
    """Each line, with its ending, and its number. "-" is standard input."""
    name = display_name(path)
    number = 0
    try:
        with ExitStack() as stack:
            raw = sys.stdin.buffer if path == STANDARD_STREAM else stack.enter_context(Path(path).open("rb"))
            stream = io.TextIOWrapper(_wrap(raw, path, "rb", stack), encoding, "surrogateescape", newline="")
            stack.callback(lambda: stream.closed or stream.detach())  # standard input stays open
            while line := stream.readline(MAX_LINE_CHARACTERS):
                number += 1
                if len(line) == MAX_LINE_CHARACTERS:
                    raise InputError(
                        f"{name}:{number}: the line is over the limit of {len(line):,} characters"
                    )
                if not line.isascii():
                    check_decoded(line, f"{name}:{number}")
                if number == 1 and "\0" in line[:2]:
                    raise InputError(
                        f"{name}:1: not UTF-8 (it starts with a zero byte, as UTF-16 does); save it as UTF-8"
                    )
                yield number, line
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        place = f"{name}:{number + 1}" if number else name
        raise InputError(f"{place}: cannot read: {getattr(error, 'strerror', None) or error}") from error


def _wrap(raw: IO[bytes], path: str | Path, mode: str, stack: ExitStack) -> Any:
    compressor = _COMPRESSORS.get(Path(path).suffix.lower())
    return stack.enter_context(compressor(raw, mode)) if compressor else raw


@contextmanager
def open_output(path: str | Path | None, inputs: Iterable[str | Path | None] = ()) -> Iterator[TextIO]:
    """Standard output, or a file that takes its name only once it is complete and is none of `inputs`."""
    name = "standard output" if is_standard(path) else str(path)
    target = _identity(sys.stdout if is_standard(path) else name)
    _refuse_overwrite(target, name, inputs)
    try:
        with ExitStack() as stack:
            # /dev/stdout may be a file that the shell is appending to, which must not be replaced.
            if not is_standard(path) and not (target and target == _identity(sys.stdout)):
                raw = _wrap(stack.enter_context(_replacing(Path(name))), name, "wb", stack)
            else:
                raw = sys.stdout.buffer
            # Half a surrogate pair, which JSON input can hold, goes out as the escape that it came in as.
            stream = io.TextIOWrapper(raw, "utf-8", "backslashreplace", "", line_buffering=raw.isatty())
            stack.callback(stream.detach)
            yield stream
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"{name}: cannot write: {error.strerror or error}") from error


def _identity(file: str | Path | TextIO) -> tuple[int, int] | None:
    """What tells one regular file from another, whatever it is called."""
    try:
        status = Path(file).stat() if isinstance(file, str | Path) else os.fstat(file.fileno())
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


def _refuse_overwrite(target: tuple[int, int] | None, name: str, inputs: Iterable[str | Path | None]) -> None:
    if target and any(
        _identity(sys.stdin if path == STANDARD_STREAM else path) == target for path in inputs if path
    ):
        raise InputError(f"{name}: this is also an input; write to another file")


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    in_place = path.exists() and not path.is_file()  # a pipe or a device cannot be replaced
    target = path if in_place else path.resolve()
    partial = target if in_place else target.with_name(f".khichdi-{os.urandom(6).hex()}.part")
    try:
        with partial.open("wb") as file:
            if target.is_file():
                shutil.copymode(target, partial)
            yield file
        if not in_place:
            partial.replace(target)
    finally:
        if not in_place:
            partial.unlink(missing_ok=True)
