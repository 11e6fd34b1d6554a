"""Cutting a file into sentences. This is all that must be done in order, so workers can do the rest."""

import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from khichdi.errors import InputError
from khichdi.formats.conllu.layout import COLUMNS, COMMENT, FORM, HEAD, NO_SPACE
from khichdi.formats.files import display_name, read_lines
from khichdi.text.segment import MAX_TEXT_CHARACTERS

_MAX_BYTES = 100_000_000
# A sentence with fewer lines is cheap to parse, and so to refuse later.
_MANY_LINES = 10_000


class Block(NamedTuple):
    """A sentence's lines without their endings, and in `raw` the sentence as it can stand alone.

    `meta` is its post's `# meta`, which only the post's first sentence has among its lines.
    `follows` is the id of the sentence before. `was_split` says that the next sentence carries on its IDs.
    """

    name: str
    start: int
    lines: list[str]
    raw: str
    meta: str | None = None
    follows: str | None = None
    was_split: bool = False


def read_blocks(path: str | Path) -> Iterator[Block]:
    name = display_name(path)
    post = meta = follows = None
    waiting: Block | None = None
    for start, lines, ending in _paragraphs(path, name):
        if waiting:
            yield waiting._replace(was_split=not _words(lines)[0].startswith("1\t"))
            waiting = None
        comments = comments_of(lines)
        sentence_id = comments.get("sent_id")
        in_post = sentence_id is None or sentence_id.rpartition("-")[0] == post
        if "newdoc id" in comments or "meta" in comments or not in_post:
            post, meta = comments.get("newdoc id", post if in_post else None), comments.get("meta")
        inherited = meta if post and "meta" not in comments else None
        block = Block(name, start, lines, _raw(lines, inherited, ending), inherited, follows)
        follows = sentence_id or follows
        if "text" not in comments and _has_head_beyond_end(lines):
            waiting = block  # only the next sentence can tell a split from a slip
        else:
            yield block
    if waiting:
        yield waiting


def comments_of(lines: list[str]) -> dict[str, str]:
    """The first of each comment that Khichdi reads."""
    found = [COMMENT.fullmatch(line) for line in reversed(lines) if line.startswith("#")]
    return {comment[1]: comment[2].strip() for comment in found if comment}


def _paragraphs(path: str | Path, name: str) -> Iterator[tuple[int, list[str], str]]:
    """Each sentence's first line number, its lines, and their ending."""
    lines: list[str] = []
    ending = "\n"
    start = size = 0
    has_words = False
    for number, line in read_lines(path):
        if not line.isspace():
            if not lines:
                start, ending = number, "\r\n" if line.endswith("\r\n") else "\n"
            has_words = has_words or line[0] != "#"
        elif has_words:
            yield start, _check_length(lines, name, start), ending
            lines, size, has_words = [], 0, False
            continue
        elif not lines:
            continue
        # Comments set apart by a blank line go with the next sentence.
        lines.append(line.rstrip("\r\n"))
        size += sys.getsizeof(line)
        if size > _MAX_BYTES:
            raise _too_long(name, start)
    if has_words:
        yield start, _check_length(lines, name, start), ending


def _check_length(lines: list[str], name: str, start: int) -> list[str]:
    if len(lines) > _MANY_LINES:
        firsts = (number for number, line in enumerate(lines, start) if line.startswith("1\t"))
        for number in islice(firsts, 1, 2):
            raise InputError(f"{name}:{number}: the IDs start again from 1; is a blank line missing?")
        forms = ((line.split("\t", 2), line) for line in _words(lines))
        characters = sum(len(row[FORM]) + (NO_SPACE not in line) for row, line in forms if len(row) > FORM)
        if characters > MAX_TEXT_CHARACTERS + 1:
            raise _too_long(name, start)
    return lines


def _too_long(name: str, start: int) -> InputError:
    return InputError(f"{name}:{start}: the sentence is too long; is a blank line missing?")


def _words(lines: list[str]) -> list[str]:
    return [line for line in lines if line.strip() and line[0] != "#"]


def _has_head_beyond_end(lines: list[str]) -> bool:
    rows = (line.split("\t") for line in lines)
    heads = [row[HEAD] for row in rows if len(row) == len(COLUMNS) and row[0].isdecimal()]
    return any(head.isdecimal() and len(head) < 10 and int(head) > len(heads) for head in heads)


def _raw(lines: list[str], meta: str | None, ending: str) -> str:
    kept = [line for line in lines if line.strip()]
    if meta is not None:
        first_word = next(index for index, line in enumerate(kept) if line[0] != "#")
        kept.insert(first_word, f"# meta = {meta}")
    return ending.join([*kept, "", ""])
