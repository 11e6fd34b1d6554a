"""JSON Lines, and JSON arrays of any length, read a record at a time."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TextIO

from khichdi.errors import InputError
from khichdi.formats.entries import Contents, Entry
from khichdi.formats.files import MAX_LINE_CHARACTERS, display_name, numbered_lines, open_text
from khichdi.formats.json_values import DECODER, MAX_DEPTH, is_too_deep

_PIECE_CHARACTERS = 1 << 16
_NOT_SPACE = re.compile(r"[^ \t\r\n]")
_TOO_DEEP = f"the record is nested over the limit of {MAX_DEPTH} levels"
# What a value that is merely cut short can end in, such as `-Infinit` or `\ud83d\ude0`.
_LONGEST_STUB = 16


def read_json_lines(path: str | Path, column: str) -> Contents:
    def entries() -> Iterator[Entry | InputError]:
        with open_text(path) as stream:
            yield from _lines(numbered_lines(stream, path), display_name(path), column)

    return Contents(entries())


def read_json(path: str | Path, column: str) -> Contents:
    """An array, whose `delimiter` is a comma; or else JSON Lines, or indented objects one after another."""
    rest = _any_json(path, column)
    is_array = next(rest)
    return Contents(rest, delimiter="," if is_array else "")


def _any_json(path: str | Path, column: str) -> Iterator[Any]:
    """Whether the file is an array, and then its entries."""
    name = display_name(path)
    with open_text(path) as stream:
        number = 1
        while (start := stream.readline(_PIECE_CHARACTERS)).isspace():
            number += 1
        is_array = start.lstrip().startswith("[")
        yield is_array
        if is_array:
            yield from _Values(stream, name, start, number).elements(column)
        elif start.strip() == "{":
            yield from _Values(stream, name, start, number).one_after_another(column)
        else:
            yield from _lines(numbered_lines(stream, path, start, number), name, column)


def _lines(lines: Iterable[tuple[int, str]], name: str, column: str) -> Iterator[Entry | InputError]:
    for number, line in lines:
        if line.isspace():
            continue
        place = f"{name}:{number}"
        try:
            value = DECODER.decode(line)
        except json.JSONDecodeError as error:
            hint = "; for an array, add --from json" if line.lstrip().startswith("[") else ""
            cause = f"{error.msg}: column {error.colno}"
            yield InputError(f"{place}: not JSON Lines, which has one object a line ({cause}){hint}")
        except RecursionError:
            yield InputError(f"{place}: {_TOO_DEEP}")
        else:
            if isinstance(value, list):
                yield InputError(f"{place}: not JSON Lines but an array; add --from json")
            else:
                yield _entry(place, line, value, column)


def _entry(place: str, raw: str, value: Any, column: str) -> Entry | InputError:
    if isinstance(value, str):
        return Entry(place, raw, {column: value})
    if not isinstance(value, dict):
        return InputError(f"{place}: a record must be an object or a string, not {raw.strip()[:40]}")
    if raw.count("[") + raw.count("{") > MAX_DEPTH and is_too_deep(value):
        return InputError(f"{place}: {_TOO_DEEP}")
    return Entry(place, raw, value)


class _Values:
    """A window on a stream of JSON, from which the standard decoder takes one value at a time."""

    def __init__(self, stream: TextIO, name: str, start: str, line: int) -> None:
        self._stream = stream
        self._name = name
        self._window = start
        self._position = 0
        self._line = line

    def elements(self, column: str) -> Iterator[Entry | InputError]:
        self._take_mark("[")
        if self._peek() == "]":
            self._take_mark("]")
        else:
            number = 0
            mark = ","
            while mark == ",":
                number += 1
                # An array is often all on one line.
                line, raw, value = self._take_value()
                yield _entry(f"{self._name}:{line}: record {number}", raw, value, column)
                mark = self._take_mark(",]")
        if self._peek():
            raise InputError(f"{self._name}:{self._line}: not JSON (there is more after the array's end)")

    def one_after_another(self, column: str) -> Iterator[Entry | InputError]:
        while self._peek():
            line, raw, value = self._take_value()
            one_line = raw.replace("\r", "").replace("\n", "")
            yield _entry(f"{self._name}:{line}", one_line, value, column)

    def _peek(self) -> str:
        """The next character that is not white space; empty at the end."""
        while not (found := _NOT_SPACE.search(self._window, self._position)):
            self._advance(len(self._window))
            if not self._read_more():
                return ""
        self._advance(found.start())
        return found[0]

    def _take_mark(self, allowed: str) -> str:
        mark = self._peek()
        if not mark or mark not in allowed:
            found = repr(mark) if mark else "the end of the file"
            expected = " or ".join(map(repr, allowed))
            raise InputError(f"{self._name}:{self._line}: not JSON (expecting {expected}, found {found})")
        self._position += 1
        return mark

    def _take_value(self) -> tuple[int, str, Any]:
        self._peek()
        while True:
            try:
                value, end = DECODER.raw_decode(self._window, self._position)
            except json.JSONDecodeError as error:
                cut_short = self._is_near_end(error.pos) or error.msg.startswith("Unterminated")
                if not (cut_short and self._read_more()):
                    self._advance(error.pos)
                    cause = f"{error.msg.removesuffix(' at')} at {self._window[error.pos :][:30]!r}"
                    raise InputError(f"{self._name}:{self._line}: not JSON ({cause})") from None
            except RecursionError:
                raise InputError(f"{self._name}:{self._line}: {_TOO_DEEP}") from None
            else:
                if not (self._is_near_end(end) and self._read_more()):  # a number might go on
                    line, raw = self._line, self._window[self._position : end]
                    self._advance(end)
                    return line, raw, value

    def _is_near_end(self, position: int) -> bool:
        return len(self._window) - position < _LONGEST_STUB

    def _advance(self, position: int) -> None:
        self._line += self._window.count("\n", self._position, position)
        self._position = position

    def _read_more(self) -> bool:
        """Doubling what is held keeps the work on a long record linear."""
        held = len(self._window) - self._position
        if held >= MAX_LINE_CHARACTERS:
            limit = f"{MAX_LINE_CHARACTERS:,} characters"
            raise InputError(f"{self._name}:{self._line}: the record is over the limit of {limit}")
        more = self._stream.read(max(held, _PIECE_CHARACTERS))
        if more:
            self._window = self._window[self._position :] + more
            self._position = 0
        return bool(more)


def write_array(values: Iterable[str], out: TextIO) -> None:
    """Write values that are already JSON, each starting a line."""
    out.write("[")
    separator = "\n"
    for value in values:
        out.write(separator + value.strip())
        separator = ",\n"
    out.write("\n]\n")
