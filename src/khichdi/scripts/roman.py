"""Devanagari to Roman, in one careful spelling that people would type: मैं नहीं जाऊँगा is main nahi jaunga."""

import re
from collections.abc import Sequence
from functools import cached_property

from khichdi.doc import Candidate
from khichdi.languages import ACRONYM, NAME, OTHER
from khichdi.normalize.speller import TO_ROMAN, Speller
from khichdi.scripts.letters import as_acronym, plain
from khichdi.scripts.tables import read_table
from khichdi.scripts.writer import Word, Writer, led_by
from khichdi.storage.folder import ModelFolder
from khichdi.text.scripts import canonical, has_devanagari, is_universal

_SIGNS = str.maketrans("।॥॰०१२३४५६७८९", "...0123456789")
_STRETCHED = re.compile(r"([ँंा-्])\1+")


class RomanWriter(Writer):
    pattern = re.compile("([ऀ-ॣॱ-ॿ]+)")

    def __init__(self, folder: ModelFolder) -> None:
        self._folder = folder
        self._table = read_table(folder, "roman")

    @cached_property
    def _speller(self) -> Speller:
        return Speller(self._folder, TO_ROMAN)

    def prepare(self, norm: str, lang: str | None) -> str | None:
        if norm.isascii() or lang == OTHER:
            return None
        if self.pattern.fullmatch(norm):
            return norm
        if not has_devanagari(norm):
            return norm.translate(_SIGNS)
        return None if is_universal(norm) else canonical(norm).translate(_SIGNS)

    def look_up(self, word: str, lang: str | None) -> str | None:
        is_name = lang in (NAME, ACRONYM)
        spelling = self._table.get(word, is_name) or self._table.get(key := _key(word), is_name)
        spelling = spelling or as_acronym(key)
        return _capitalised(spelling) if spelling and is_name else spelling

    def guess(self, words: Sequence[Word]) -> list[str | None]:
        guesses = self._speller.nbest([_key(word) for word, _ in words], 1)
        return [
            None if not found else _capitalised(found[0].form) if lang == NAME else found[0].form
            for (_, lang), found in zip(words, guesses, strict=True)
        ]

    def finish(self, written: str, form: str) -> str:
        """A word that was typed in Roman keeps its capitals."""
        if not form[0].isupper():
            return written
        return written.upper() if len(form) > 1 and form.isupper() else _capitalised(written)

    def transliterate(self, words: Sequence[str], n: int) -> list[list[Candidate]]:
        """Ranked spellings, of which the first is the one that `rewrite` uses for a known word."""
        ranked = []
        guesses = self._speller.nbest(list(map(_key, words)), max(n, 2))
        for word, candidates in zip(words, guesses, strict=True):
            # A word with a hyphen or a digit is beyond the network, and is written in pieces.
            known = self.look_up(word, None) if candidates else self.rewrite([word], [None], [word])[0]
            if known:
                candidates = led_by(known, candidates)
            ranked.append(candidates[:n])
        return ranked


def _key(word: str) -> str:
    return plain(_STRETCHED.sub(r"\1", canonical(word)))


def _capitalised(spelling: str) -> str:
    """iPhone stays as it is."""
    return spelling[0].upper() + spelling[1:] if spelling.islower() else spelling
