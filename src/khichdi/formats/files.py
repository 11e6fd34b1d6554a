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
import tempfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any, TextIO

from khichdi.errors import InputError, KhichdiError

STANDARD_STREAM = "-"
# Room for the longest text allowed with every character escaped, as JSON may have it.
MAX_LINE_CHARACTERS = 16_000_000

_COMPRESSORS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
# Names that promise something other than text, and so must never be given to text.
_NOT_TEXT = frozenset(
    "7z arrow avro br db doc docx feather gif gzip jpeg jpg lz4 numbers ods odt orc parquet pdf pickle pkl "
    "png ppt pptx pq rar rtf sqlite svg tar tgz webp xls xlsb xlsm xlsx zip zst".split()
)
# All that a terminal would obey, but tabs and line endings.
_COMMANDS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]|\r(?!\n)")
_READ_ERRORS = (OSError, EOFError, lzma.LZMAError, zlib.error)
_WRITABLE = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH
_UNDECODED = re.compile("[\udc80-\udcff]")


def extension(path: str | Path) -> str:
    """What a file's name says that it holds: "csv" for posts.CSV.gz."""
    path = Path(str(path).lower())
    return (path.with_suffix("") if path.suffix in _COMPRESSORS else path).suffix[1:]


def is_compressed(path: str | Path) -> bool:
    return Path(path).suffix.lower() in _COMPRESSORS


def promises_text(path: str | Path) -> bool:
    return extension(path) not in _NOT_TEXT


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
    with open_text(path, encoding) as stream:
        for number, line in numbered_lines(stream, path):
            if not line.isascii():
                check_decoded(line, f"{name}:{number}")
            yield number, line


def numbered_lines(
    stream: TextIO, path: str | Path, start: str = "", number: int = 1
) -> Iterator[tuple[int, str]]:
    """The lines, yet to be checked for undecoded bytes. `start` is what has been read of the first."""
    name = display_name(path)
    line = start if start.endswith(("\r", "\n")) else start + stream.readline(MAX_LINE_CHARACTERS)
    if number == 1 and "\0" in line[:4]:
        raise InputError(f"{name}:1: not UTF-8 (it has zero bytes, as UTF-16 does); save it as UTF-8")
    while line:
        if len(line) >= MAX_LINE_CHARACTERS:
            limit = f"{MAX_LINE_CHARACTERS:,} characters"
            raise InputError(f"{name}:{number}: the line is over the limit of {limit}")
        yield number, line
        number += 1
        try:
            line = stream.readline(MAX_LINE_CHARACTERS)
        except _READ_ERRORS as error:
            raise _unreadable(f"{name}:{number}", error) from error


@contextmanager
def open_text(path: str | Path, encoding: str = "utf-8-sig") -> Iterator[TextIO]:
    """Line endings are kept, and bytes that cannot be decoded are marked for `check_decoded`."""
    with _open_bytes(path) as raw:
        stream = io.TextIOWrapper(raw, encoding, "surrogateescape", newline="")
        try:
            yield stream
        finally:
            if not stream.closed:
                stream.detach()  # standard input stays open


@contextmanager
def open_seekable(path: str | Path) -> Iterator[IO[bytes]]:
    """For formats that have their index at the end. A pipe or a compressed file is copied first."""
    with _open_bytes(path) as raw:
        if raw.seekable() and not is_compressed(path):
            yield raw
            return
        with temporary_file() as copy:
            while block := raw.read(1 << 20):
                with temporary_space():
                    copy.write(block)
                    copy.flush()
            yield copy


@contextmanager
def _open_bytes(path: str | Path) -> Iterator[IO[bytes]]:
    try:
        with ExitStack() as stack:
            if path != STANDARD_STREAM:
                raw: IO[bytes] = stack.enter_context(Path(path).open("rb"))
            elif is_live(path):
                # Python aborts at exit if a thread is still waiting inside sys.stdin.
                raw = stack.enter_context(open(sys.stdin.fileno(), "rb", closefd=False))
            else:
                raw = sys.stdin.buffer
            yield _wrap(raw, path, "rb", stack)
    except _READ_ERRORS as error:
        raise _unreadable(display_name(path), error) from error


def is_live(path: str | Path) -> bool:
    """Whether reading may have to wait, as on a pipe or a terminal."""
    status = _status(sys.stdin if path == STANDARD_STREAM else path)
    return status is not None and not stat.S_ISREG(status.st_mode)


def _unreadable(place: str, error: Exception) -> InputError:
    return InputError(f"{place}: cannot read: {getattr(error, 'strerror', None) or error}")


@contextmanager
def reading_as(format: str, path: str | Path) -> Iterator[None]:
    """A library fails on a damaged file in more ways than it documents."""
    try:
        yield
    except (KhichdiError, MemoryError):
        raise
    except Exception as error:
        cause = str(error)[:200] or type(error).__name__
        raise InputError(f"{display_name(path)}: cannot read it as {format}: {cause}") from error


@contextmanager
def temporary_space(*errors: type[Exception]) -> Iterator[None]:
    """Blame a failure to write on the temporary folder, and not on the output."""
    blamed: tuple[type[Exception], ...] = (OSError, *errors)
    try:
        yield
    except BrokenPipeError:
        raise
    except blamed as error:
        folder = tempfile.tempdir or os.environ.get("TMPDIR") or "the temporary folder"
        cause = getattr(error, "strerror", None) or error
        raise KhichdiError(f"{folder}: cannot hold a temporary file: {cause}; set TMPDIR") from error


@contextmanager
def temporary_file() -> Iterator[IO[bytes]]:
    with temporary_space():
        file = tempfile.TemporaryFile()  # noqa: SIM115
    try:
        yield file
    finally:
        with suppress(OSError):  # closing tries a failed write again
            file.close()


def _wrap(raw: IO[bytes], path: str | Path, mode: str, stack: ExitStack) -> Any:
    compressor = _COMPRESSORS.get(Path(path).suffix.lower())
    return stack.enter_context(compressor(raw, mode)) if compressor else raw


class _Terminal(io.TextIOWrapper):
    """A post must not be able to clear the screen, set the title or write to the clipboard."""

    def write(self, text: str, /) -> int:
        return super().write(_COMMANDS.sub("\ufffd", text))


@contextmanager
def open_output(path: str | Path | None, inputs: Iterable[str | Path | None] = ()) -> Iterator[TextIO]:
    """Standard output, or a file that takes its name only once it is complete and is none of `inputs`."""
    if path is not None and not promises_text(path):
        raise InputError(f"{path}: this output is text, which a .{extension(path)} file cannot hold")
    with open_binary_output(path, inputs) as raw:
        on_terminal = raw.isatty()
        wrapper = _Terminal if on_terminal else io.TextIOWrapper
        # Half a surrogate pair, which JSON input can hold, goes out as the escape that it came in as.
        stream = wrapper(raw, "utf-8", "backslashreplace", "", line_buffering=on_terminal)
        try:
            yield stream
        finally:
            stream.detach()


@contextmanager
def open_binary_output(
    path: str | Path | None, inputs: Iterable[str | Path | None] = ()
) -> Iterator[IO[bytes]]:
    name = "standard output" if is_standard(path) else str(path)
    if is_standard(path) and sys.stdout is None:
        raise InputError("standard output is closed; name a file with -o")
    target = _identity(sys.stdout if is_standard(path) else name)
    _refuse_overwrite(target, name, inputs)
    try:
        with ExitStack() as stack:
            # /dev/stdout may be a file that the shell is appending to, which must not be replaced.
            if not is_standard(path) and not (target and target == _identity(sys.stdout)):
                raw = _wrap(stack.enter_context(_replacing(Path(name))), name, "wb", stack)
            else:
                raw = sys.stdout.buffer
            yield raw
            raw.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"{name}: cannot write: {error.strerror or error}") from error


def _status(file: str | Path | TextIO | None) -> os.stat_result | None:
    """None too for a standard stream that is closed."""
    if file is None:
        return None
    try:
        return Path(file).stat() if isinstance(file, str | Path) else os.fstat(file.fileno())
    except OSError:
        return None


def _identity(file: str | Path | TextIO | None) -> tuple[int, int] | None:
    """What tells one regular file from another, whatever it is called."""
    status = _status(file)
    return (status.st_dev, status.st_ino) if status and stat.S_ISREG(status.st_mode) else None


def _refuse_overwrite(target: tuple[int, int] | None, name: str, inputs: Iterable[str | Path | None]) -> None:
    if target and any(
        _identity(sys.stdin if path == STANDARD_STREAM else path) == target for path in inputs if path
    ):
        raise InputError(f"{name}: this is also an input; write to another file")


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    in_place = path.exists() and not path.is_file()  # a pipe or a device cannot be replaced
    target = path if in_place else path.resolve()
    # Renaming asks only the folder, and the superuser may write to anything.
    if target.is_file() and not (os.access(target, os.W_OK) and target.stat().st_mode & _WRITABLE):
        raise InputError(f"{path}: cannot write: the file is write-protected")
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
