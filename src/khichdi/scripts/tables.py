"""The tables of known words, one for each script to write in."""

import gzip
import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from khichdi.fields import Script
from khichdi.storage.folder import ModelFolder


class Table(NamedTuple):
    words: dict[str, str]
    names: dict[str, str]  # those written differently as names: Ram is राम, and a ram is रैम
    foreign: Sequence[str] = ()  # the Roman words that are seldom a way of typing a Hindi one

    def get(self, key: str, is_name: bool) -> str | None:
        return (is_name and self.names.get(key)) or self.words.get(key)


def table_file(script: Script) -> str:
    return f"{script}.words.json.gz"


def read_table(folder: ModelFolder, script: Script) -> Table:
    return Table(**json.loads(gzip.decompress(folder.read(table_file(script)))))


def write_table(table: Table, script: Script, folder: Path) -> None:
    text = json.dumps(table._asdict(), ensure_ascii=False, sort_keys=True, separators=(",", ":"))
    (folder / table_file(script)).write_bytes(gzip.compress(text.encode(), mtime=0))
