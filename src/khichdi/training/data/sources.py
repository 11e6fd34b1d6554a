"""The list of data files, and readers for their plain formats."""

import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from khichdi.errors import InputError
from khichdi.formats.files import read_lines

SOURCES_FILE = "sources.toml"
# Corpora hold private people's names, so a word or n-gram ships only if this many lines have it.
MIN_LINES = 3


@dataclass(frozen=True)
class Source:
    """One file. A text's `register` is plain, edited, tweets, or stripped of its punctuation."""

    path: Path
    role: str
    licence: str
    credit: str = ""
    split: str = "train"
    register: str = "plain"

    def lines(self) -> Iterator[str]:
        return (text for _, line in read_lines(self.path) if (text := line.strip()))

    def rows(self) -> Iterator[list[str]]:
        return (line.split("\t") for line in self.lines())

    def blocks(self) -> Iterator[list[list[str]]]:
        """The sentences of a file that has a token a line and a blank line after each sentence."""
        for filled, lines in groupby(read_lines(self.path), key=lambda numbered: bool(numbered[1].strip())):
            if filled:
                yield [line.rstrip("\r\n").split("\t") for _, line in lines]


class Sources:
    def __init__(self, sources: Iterable[Source]) -> None:
        self.all = list(sources)

    @classmethod
    def open(cls, data: Path) -> "Sources":
        """Read the folder's own sources.toml, or else the list that the shipped models were built from."""
        listing = data / SOURCES_FILE
        if not listing.exists():
            listing = Path(__file__).with_name(SOURCES_FILE)
        try:
            entries = tomllib.loads(listing.read_text(encoding="utf-8-sig"))["source"]
            sources = [Source(**{**entry, "path": data / entry["path"]}) for entry in entries]
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{listing}: not a list of sources ({error})") from error
        for source in sources:
            if not source.path.is_file():
                raise InputError(f"{source.path}: no such file (it is listed in {listing})")
        return cls(sources)

    def of(self, role: str, split: str = "train") -> list[Source]:
        return [source for source in self.all if (source.role, source.split) == (role, split)]

    def lines(self, role: str, split: str = "train") -> Iterator[str]:
        return (line for source in self.of(role, split) for line in source.lines())

    def rows(self, role: str, split: str = "train") -> Iterator[list[str]]:
        return (row for source in self.of(role, split) for row in source.rows())

    def blocks(self, role: str, split: str = "train") -> Iterator[list[list[str]]]:
        return (block for source in self.of(role, split) for block in source.blocks())
