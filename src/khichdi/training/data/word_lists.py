"""Lists of forms and their readings: the data folder's, and the project's own in `training/words`."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from khichdi.errors import InputError
from khichdi.formats.files import read_lines
from khichdi.text.scripts import nfc
from khichdi.training.data.sources import Sources

OWN_WORDS = Path(__file__).parents[1] / "words"
# A line there replaces all that the other lists say of its form.
CORRECTIONS = "corrections.tsv"
AS_IT_STANDS, NOT_UNDERSTOOD = "=", "?"
ENTITY_MARKS = {"P": "PER", "L": "LOC", "O": "ORG", "X": "MISC"}
MIXED_MARK = "m"


class Listed(NamedTuple):
    """`text` is Devanagari, an English repair, AS_IT_STANDS or NOT_UNDERSTOOD. `mark` may be empty."""

    text: str
    mark: str


WordList = dict[str, list[Listed]]


def corpus_forms(sources: Sources) -> tuple[WordList, dict[str, int]]:
    """The readings of the commonest forms of the Hinglish text, and their counts there."""
    rows = list(sources.rows("forms"))
    return {form: _readings(cell) for form, _, cell in rows}, {form: int(count) for form, count, _ in rows}


def own_files(pattern: str = "*.t[sx][vt]") -> list[Path]:
    """The project's lists, which end in .tsv, and its messages, which end in .txt."""
    return sorted(OWN_WORDS.glob(pattern))


def own_forms(pattern: str = "*.tsv") -> WordList:
    """The readings in the project's lists, or in just those with such names."""
    found: WordList = {}
    for path in own_files(pattern):
        for form, readings in _entries(path):
            found[form] = list(dict.fromkeys([*found.get(form, ()), *readings]))
    return found


def _entries(path: Path) -> Iterator[tuple[str, list[Listed]]]:
    for number, line in read_lines(path):
        if line.strip() and not line.startswith("#"):
            cells = line.split(None, 1)
            if len(cells) != 2:
                raise InputError(f"{path}:{number}: a line is its forms, a tab and their readings")
            yield from ((form, _readings(cells[1])) for form in cells[0].lower().split(","))


def _readings(cell: str) -> list[Listed]:
    parts = (reading.strip().partition("^") for reading in nfc(cell).split("|"))
    return [Listed(text, mark) for text, _, mark in parts if text]
