"""Opening whichever spelling tables a model folder has."""

from khichdi.normalize.options import Readings
from khichdi.normalize.table import TABLE_FILE, ReadingTable
from khichdi.storage.folder import ModelFolder


def open_readings(folder: ModelFolder) -> Readings:
    if TABLE_FILE in folder.manifest["files"]:
        return ReadingTable(folder)
    from khichdi.normalize.format1 import SpellingTables

    return SpellingTables(folder)
