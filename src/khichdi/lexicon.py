"""A user's own words, whose language, norm and entity type the model must accept."""

from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from khichdi.errors import InputError
from khichdi.fields import ENTITY_TYPES, Field
from khichdi.formats.tables import read_rows
from khichdi.languages import ACRONYM, HINDI, MIXED, NAME
from khichdi.text.scripts import canonical, is_universal, nfc
from khichdi.text.segment import segment

LexiconSource = str | Path | Mapping[str, str | Sequence[str | None] | Mapping[str, str | None]]
Cells = Mapping[str, str | None]

_COLUMNS = ("form", "lang", "norm", "entity")
_HEADER = {name: name for name in _COLUMNS} | {
    "word": "form",
    "token": "form",
    "language": "lang",
    "normalized": "norm",
    "normalised": "norm",
    "type": "entity",
}
_TOO_MANY = "too many fields; an entry is a word, its language, its norm and its entity type"
# With no norm, a word of these languages is left to the model to spell, and any other stays as typed.
_SPELLED = (None, HINDI.tag, MIXED)


class Entry(NamedTuple):
    """One token's values. None leaves a value to the model."""

    lang: str | None
    norm: str | None
    entity: str | None


def _key(form: str) -> str:
    return (form if form.isascii() else canonical(form).replace("’", "'")).lower()


class Lexicon:
    """Words and phrases, matched in any case. Of entries that differ only in case, the exact one wins."""

    def __init__(self, source: LexiconSource, languages: Collection[str]) -> None:
        self._languages = tuple(languages)
        # Phrase lengths by first word; entries by lower-cased words, and then by words as written.
        self._lengths: dict[str, list[int]] = {}
        self._entries: dict[tuple[str, ...], dict[tuple[str, ...], list[Entry]]] = {}
        for place, cells in _mapping_rows(source) if isinstance(source, Mapping) else _file_rows(source):
            try:
                self._add(*(" ".join((cells.get(name) or "").split()) for name in _COLUMNS))
            except InputError as error:
                raise InputError(f"{place}: {error}") from None

    def _add(self, form: str, lang: str, norm: str, entity_type: str) -> None:
        if not form or not (lang or norm or entity_type):
            raise InputError("an entry needs a word, and then its language, its norm or its entity type")
        tag, entity_type = self._checked(lang, entity_type.upper())
        first, inside = (f"{position}-{entity_type}" if entity_type else None for position in "BI")
        words, norm = segment(form).forms, nfc(norm)
        if " " not in form:
            self._store([form], [Entry(tag, norm or None, first)])
        if len(words) > 1:
            norms = segment(norm).forms if norm else [None] * len(words)
            if len(norms) != len(words):
                raise InputError(f"{form!r} is {len(words)} tokens, so its norm must be {len(words)} too")
            tags = [None if is_universal(word) else tag for word in words]
            self._store(words, list(map(Entry, tags, norms, [first] + [inside] * (len(words) - 1))))

    def _checked(self, lang: str, entity_type: str) -> tuple[str | None, str]:
        """The model's own tag for the language, and the type, which may be given in the language's place."""
        tag = next((tag for tag in self._languages if tag.lower() == lang.lower()), None)
        if lang and not tag:
            if entity_type or lang.upper() not in ENTITY_TYPES:
                raise InputError(f"unknown language {lang!r}; use one of {', '.join(self._languages)}")
            entity_type = lang.upper()
        if not entity_type:
            return tag, ""
        if entity_type not in ENTITY_TYPES:
            raise InputError(f"unknown entity type {entity_type!r}; use one of {', '.join(ENTITY_TYPES)}")
        if NAME not in self._languages:
            return tag, entity_type
        if tag not in (None, NAME, ACRONYM):
            raise InputError(f"an entity is a name, so its language cannot be {tag}; give {NAME} or none")
        return tag or NAME, entity_type

    def _store(self, words: list[str], entries: list[Entry]) -> None:
        keys = tuple(map(_key, words))
        if self._entries.setdefault(keys, {}).setdefault(tuple(words), entries) != entries:
            raise InputError(f"{' '.join(words)!r} is listed twice, with different values")
        self._lengths[keys[0]] = sorted({*self._lengths.get(keys[0], ()), len(keys)}, reverse=True)

    def apply(self, forms: list[str], bounds: list[int], given: dict[Field, list[Any]]) -> None:
        """Put the entries into the `given` columns. A value that is already there outranks them."""

        def put(field: Field, i: int, value: str | None) -> None:
            if value is None:
                return
            if field not in given:
                given[field] = [None] * len(forms)
            if given[field][i] is None:
                given[field][i] = value

        for start, entries in self._matches(forms, bounds):
            fitting = [(i, entry) for i, entry in enumerate(entries, start) if _fits(entry, given, i)]
            for i, entry in fitting:
                put("lang", i, entry.lang)
                put("norm", i, entry.norm or (None if entry.lang in _SPELLED else forms[i]))
                if len(fitting) == len(entries):  # a part of a name is no entity
                    put("entity", i, entry.entity)

    def look_up(self, forms: list[str], bounds: list[int]) -> dict[int, tuple[str | None, str | None]]:
        """The language and norm of each token that has an entry."""
        found: dict[Field, list[Any]] = {"lang": [None] * len(forms), "norm": [None] * len(forms)}
        self.apply(forms, bounds, found)
        return {i: pair for i, pair in enumerate(zip(found["lang"], found["norm"], strict=True)) if any(pair)}

    def _matches(self, forms: list[str], bounds: list[int]) -> Iterator[tuple[int, list[Entry]]]:
        """Where each match starts, and its entries. The earliest and then the longest phrase wins."""
        keys = list(map(_key, forms))
        end = 0
        for start in [i for i, key in enumerate(keys) if key in self._lengths]:
            room = 0 if start < end else bounds[bisect_right(bounds, start)] - start
            for length in self._lengths[keys[start]]:
                if length <= room and (cases := self._entries.get(tuple(keys[start : start + length]))):
                    end = start + length
                    yield start, cases.get(tuple(forms[start:end])) or next(iter(cases.values()))
                    break


def _fits(entry: Entry, given: dict[Field, list[Any]], i: int) -> bool:
    """Whether the entry agrees with the token's kept language and entity."""
    values: dict[Field, str | None] = {"lang": entry.lang, "entity": entry.entity}
    return all(
        given[field][i] in (None, value) for field, value in values.items() if value and field in given
    )


def _mapping_rows(source: Mapping[str, Any]) -> Iterable[tuple[str, Cells]]:
    for form, entry in source.items():
        place = f"lexicon entry {form!r}"
        if isinstance(entry, Mapping):
            if unknown := [name for name in entry if name not in _HEADER]:
                raise InputError(f"{place}: unknown field {unknown[0]!r}; use lang, norm or entity")
            cells = {_HEADER[name]: value for name, value in entry.items()}
        else:
            values = entry if isinstance(entry, list | tuple) else [entry]
            if len(values) >= len(_COLUMNS):
                raise InputError(f"{place}: {_TOO_MANY}")
            cells = dict(zip(_COLUMNS[1:], values, strict=False))
        cells["form"] = form
        if not all(isinstance(value, str | None) for value in cells.values()):
            raise InputError(f"{place}: a word and its values must be strings")
        yield place, cells


def _file_rows(path: str | Path) -> Iterable[tuple[str, Cells]]:
    names: Sequence[str] = _COLUMNS
    for number, row in enumerate(read_rows(path)):
        header = [_HEADER.get(cell.strip().lower(), "") for cell in row.cells]
        if number == 0 and "form" in header and set(header) & set(_COLUMNS[1:]):
            names = header
        elif any(cell.strip() for cell in row.cells[len(names) :]):
            raise InputError(f"{row.place}: {_TOO_MANY}")
        else:
            yield row.place, dict(zip(names, row.cells, strict=False))
