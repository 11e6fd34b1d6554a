"""Keeping ids unique in one output, whatever files its sentences came from."""

import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing

from khichdi.formats.files import temporary_space

_ID_LINE = re.compile(r"^(#\s*(newdoc id|sent_id)\s*=[^\S\n]*)(\S[^\r\n]*)", re.MULTILINE)
_NUMBER = re.compile("[0-9]{1,15}")


def unique_ids(pieces: Iterable[str]) -> Iterator[str]:
    """What `to_conllu` wrote, with a new id for each post or sentence whose id has been used.

    Numbers given to raw posts never repeat, so a command needs this only if an input is CoNLL-U. It must
    see every piece, in order: `out.writelines(unique_ids(pieces))`.
    """
    # With no name, SQLite uses a private temporary file, and so bounded memory.
    with closing(sqlite3.connect("", check_same_thread=False)) as database:
        ids = _Ids(database)
        for piece in pieces:
            with temporary_space(sqlite3.OperationalError):
                rewritten = _ID_LINE.sub(ids.rewrite, piece)
            yield rewritten


class _Ids:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        database.execute("CREATE TABLE used (kind, id, repeats, PRIMARY KEY (kind, id)) WITHOUT ROWID")
        self._highest_post = 0
        # The current post's id as read and as written, and the highest number among its sentences.
        self._post = self._new_post = ""
        self._highest_sentence = 0

    def rewrite(self, line: re.Match[str]) -> str:
        prefix, kind, name = line.groups()
        return prefix + (self._sentence_id(name) if kind == "sent_id" else self._post_id(name))

    def _post_id(self, name: str) -> str:
        self._post, self._highest_sentence = name, 0
        if _NUMBER.fullmatch(name):
            while not self._claim("post", name):
                name = str(self._highest_post + 1)
            self._highest_post = max(self._highest_post, int(name))
        else:
            name = self._suffixed("post", name)
        self._new_post = name
        return name

    def _sentence_id(self, name: str) -> str:
        post, _, number = name.rpartition("-")
        if not (post and post == self._post and _NUMBER.fullmatch(number)):
            return self._suffixed("sentence", name)
        while not self._claim("sentence", f"{self._new_post}-{number}"):
            self._highest_sentence += 1
            number = str(self._highest_sentence)
        self._highest_sentence = max(self._highest_sentence, int(number))
        return f"{self._new_post}-{number}"

    def _suffixed(self, kind: str, name: str) -> str:
        """The name, or if it has been used name.2, name.3 and so on."""
        candidate = name
        while not self._claim(kind, candidate):
            where = "WHERE kind = ? AND id = ?"
            self._database.execute(f"UPDATE used SET repeats = repeats + 1 {where}", (kind, name))
            [repeats] = self._database.execute(f"SELECT repeats FROM used {where}", (kind, name)).fetchone()
            candidate = f"{name}.{repeats}"
        return candidate

    def _claim(self, kind: str, name: str) -> bool:
        added = self._database.execute("INSERT OR IGNORE INTO used VALUES (?, ?, 1)", (kind, name))
        return added.rowcount == 1
