"""A user's own words, whose language and norm the model must accept."""

from bisect import bisect_right
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from khichdi.errors import InputError
from khichdi.formats.tables import read_rows
from khichdi.text.scripts import canonical, is_universal, nfc
from khichdi.text.segment import segment

Entry = tuple[str | None, str | None]  # language and norm; None leaves it to the model
LexiconSource = str | Path | Mapping[str, str | Entry]

_HEADER = {
    "form": "form",
    "word": "form",
    "token": "form",
    "lang": "lang",
    "language": "lang",
    "norm": "norm",
    "normalized": "norm",
    "normalised": "norm",
}


def _key(form: str) -> str:
    return (form if form.isascii() else canonical(form).replace("’", "'")).lower()


class Lexicon:
    """Words and phrases, matched in any case. Of entries that differ only in case, the exact one wins."""

    def __init__(self, source: LexiconSource, languages: Collection[str]) -> None:
        self._languages = tuple(languages)
        # Phrase lengths by first word; entries by lower-cased words, and then by words as written.
        self._lengths: dict[str, list[int]] = {}
        self._entries: dict[tuple[str, ...], dict[tuple[str, ...], list[Entry]]] = {}
        for place, form, lang, norm in _rows(source):
            try:
                self._add(form.strip(), (lang or "").strip(), " ".join(nfc(norm or "").split()))
            except InputError as error:
                raise InputError(f"{place}: {error}") from None

    def _add(self, form: str, lang: str, norm: str) -> None:
        tag = next((tag for tag in self._languages if tag.lower() == lang.lower()), None)
        if lang and not tag:
            raise InputError(f"unknown language {lang!r}; use one of {', '.join(self._languages)}")
        if not form or not (lang or norm):
            raise InputError("an entry needs a word, and then its language or its norm")
        words = segment(form).forms
        if len(form.split()) == 1:
            self._store([form], [(tag, norm or None)])
        if len(words) > 1:
            norms = segment(norm).forms if norm else [None] * len(words)
            if len(norms) != len(words):
                raise InputError(f"{form!r} is {len(words)} tokens, so its norm must be {len(words)} too")
            tags = [None if is_universal(word) else tag for word in words]
            self._store(words, list(zip(tags, norms, strict=True)))

    def _store(self, words: list[str], entries: list[Entry]) -> None:
        keys = tuple(map(_key, words))
        if self._entries.setdefault(keys, {}).setdefault(tuple(words), entries) != entries:
            raise InputError(f"{' '.join(words)!r} is listed twice, with different values")
        self._lengths[keys[0]] = sorted({*self._lengths.get(keys[0], ()), len(keys)}, reverse=True)

    def look_up(self, forms: list[str], bounds: list[int]) -> dict[int, Entry]:
        """The entry of each token that has one. The earliest and then the longest phrase wins."""
        keys = list(map(_key, forms))
        found: dict[int, Entry] = {}
        for start in [i for i, key in enumerate(keys) if key in self._lengths]:
            room = 0 if start in found else bounds[bisect_right(bounds, start)] - start
            for length in self._lengths[keys[start]]:
                if length <= room and (cases := self._entries.get(tuple(keys[start : start + length]))):
                    entries = cases.get(tuple(forms[start : start + length])) or next(iter(cases.values()))
                    found.update(enumerate(entries, start))
                    break
        return found


def _rows(source: LexiconSource) -> Iterable[tuple[str, str, str | None, str | None]]:
    if isinstance(source, Mapping):
        for form, entry in source.items():
            lang, norm = (entry, None) if isinstance(entry, str) else entry
            yield f"lexicon entry {form!r}", form, lang, norm
        return
    names = ["form", "lang", "norm"]
    first = True
    for row in read_rows(source):
        header = [_HEADER.get(cell.strip().lower(), "") for cell in row.cells]
        if first and "form" in header and ("lang" in header or "norm" in header):
            names = header
        elif any(cell.strip() for cell in row.cells[len(names) :]):
            raise InputError(f"{row.place}: too many fields; an entry is a word, its language and its norm")
        else:
            cells = dict(zip(names, row.cells, strict=False))
            yield row.place, cells.get("form", ""), cells.get("lang"), cells.get("norm")
        first = False
