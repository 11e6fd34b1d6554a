"""Finding and loading a model's writers."""

from functools import lru_cache
from pathlib import Path

from khichdi.fields import Script
from khichdi.scripts.devanagari import DevanagariWriter
from khichdi.scripts.roman import RomanWriter
from khichdi.scripts.tables import table_file
from khichdi.scripts.writer import Writer
from khichdi.storage.folder import ModelFolder


def load_writer(model: str, script: Script) -> Writer:
    """Writing needs only a model's norms, so one with no tables of its own uses the fast model's."""
    folder = ModelFolder.open(model)
    if table_file(script) not in folder.manifest["files"]:
        folder = ModelFolder.open("fast")
    return _shared_writer(folder.path, folder.checksum, script)


@lru_cache(maxsize=4)
def _shared_writer(path: Path, checksum: str, script: Script) -> Writer:
    """A process loads the tables once, however many pipelines it unpickles."""
    folder = ModelFolder.open(path)
    return RomanWriter(folder) if script == "roman" else DevanagariWriter(folder)
