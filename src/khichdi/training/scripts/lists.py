"""The project's own choices, in the three lists beside this file. They outrank all other evidence."""

from pathlib import Path

from khichdi.formats.files import read_lines
from khichdi.text.scripts import nfc

HINDI_WORDS, LOANS, ENGLISH_WORDS = "hindi.txt", "loans.txt", "english.txt"


def listed(*names: str) -> list[tuple[str, str]]:
    """Roman and Devanagari spellings. A word with two Devanagari spellings has its usual one first."""
    pairs = []
    for name in names:
        for _, line in read_lines(Path(__file__).with_name(name)):
            for entry in nfc(line).partition("#")[0].split():
                roman, spellings = entry.split(":")
                pairs += [(roman, spelling) for spelling in spellings.split(",")]
    return pairs
