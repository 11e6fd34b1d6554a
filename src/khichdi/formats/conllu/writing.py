"""Docs as CoNLL-U. A sentence that was read from CoNLL-U keeps all of its lines that are still true."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate, count, repeat
from operator import attrgetter
from typing import Any, Protocol

from khichdi.doc import Doc, Sentence, Token
from khichdi.fields import OUTSIDE
from khichdi.formats.conllu import layout
from khichdi.formats.conllu.layout import BLANK, COLUMNS, FEATS, FORM, ID, MISC, NO_SPACE, Items, Row
from khichdi.formats.json_values import spaced_json
from khichdi.grammar.features import inflected_as
from khichdi.languages import ENGLISH, HINDI, OTHER
from khichdi.text.scripts import has_devanagari, nfc

_COLUMN_GETTERS = [(column, attrgetter(output.name)) for column, output in layout.IN_COLUMNS]
_TAG_GETTERS = [(f"|{key}=", attrgetter(field)) for field, key in layout.TAG_KEYS.items()]
_CONFIDENCE_GETTERS = [(f"|{key}=", attrgetter(field)) for field, key in layout.CONFIDENCE_KEYS.items()]
_CONFIDENCE_KEYS = frozenset([*layout.CONFIDENCE_KEYS.values(), layout.START_CONFIDENCE_KEY])


class Entries(Protocol):
    """A user's lexicon."""

    def look_up(self, forms: list[str], bounds: list[int]) -> Mapping[int, Iterable[str | None]]: ...


def to_conllu(doc: Doc, number: int = 1, *, confidence: bool = False, lexicon: Entries | None = None) -> str:
    """A Doc's sentences, with the ids `number`-1, `number`-2 and so on. An empty Doc writes nothing.

    `confidence` adds the confidences to MISC. With the `lexicon` that the Doc was analysed with, a norm that
    it fixed to the form is written too, so that `--keep` keeps it.
    """
    lines: list[str] = []
    for index, sentence in enumerate((s for s in doc.sentences if s.tokens), 1):
        tokens = sentence.tokens
        text = " ".join(doc.text[tokens[0].start : tokens[-1].end].split())
        comments = {"sent_id": f"{number}-{index}", "text": text}
        pinned = _pinned(tokens, lexicon) if lexicon else ()
        extras = _confidence_items(sentence) if confidence else None
        if sentence.conllu:
            lines += _updated_comments(sentence.conllu, comments)
            lines += _updated_rows(sentence, _glued(tokens, doc.text), pinned, extras)
        else:
            lines += [f"# newdoc id = {number}"] if index == 1 else []
            lines += [f"# {key} = {value}" for key, value in comments.items()]
            if doc.meta and index == 1:
                lines.append(f"# meta = {_one_line_json(doc.meta)}")
            lines += _new_rows(tokens, _glued(tokens, doc.text), pinned, extras)
        lines.append("")
    # Line by line, since most are in NFC already and checking that is quick.
    return "\n".join([*map(nfc, lines), ""]) if lines else ""


def _one_line_json(value: Any) -> str:
    """JSON that neither NFC nor any program's idea of a line break will change."""
    readable = spaced_json(value)
    if readable.isprintable() and nfc(readable) == readable:
        return readable
    return spaced_json(value, ensure_ascii=True)


def _glued(tokens: Sequence[Token], text: str) -> list[bool]:
    """Whether each token is followed by no space."""
    return [bool(text[token.end : token.end + 1].strip()) for token in tokens]


def _pinned(tokens: Sequence[Token], lexicon: Entries) -> set[int]:
    """The indices of the tokens that the lexicon gives a norm."""
    entries = lexicon.look_up([token.form for token in tokens], [0, len(tokens)])
    return {index for index, (_, norm, *_) in entries.items() if norm}


def _confidence_items(sentence: Sentence) -> list[str]:
    confidences = [token.confidence for token in sentence.tokens]
    columns = [
        ["" if value is None else key + _decimal(value) for value in map(get, confidences)]
        for key, get in _CONFIDENCE_GETTERS
    ]
    items = list(map("".join, zip(*columns, strict=True)))
    if sentence.confidence is not None:
        items[0] += f"|{layout.START_CONFIDENCE_KEY}={_decimal(sentence.confidence)}"
    return items


@lru_cache(maxsize=1 << 14)
def _decimal(probability: float) -> str:
    return f"{probability:.4f}".rstrip("0").removesuffix(".")


def _new_rows(
    tokens: Sequence[Token], glued: list[bool], pinned: Collection[int], extras: list[str] | None
) -> Iterator[str]:
    """Made a column at a time, which is several times quicker than a token at a time."""
    items = _value_items(tokens, pinned)
    items.append([f"|{NO_SPACE}" if no_space else "" for no_space in glued])
    if extras:
        items.append(extras)

    columns: list[Iterable[str]] = [repeat(BLANK)] * len(COLUMNS)
    columns[ID] = map(str, count(1))
    columns[FORM] = [token.form for token in tokens]
    columns[MISC] = [misc[1:] or BLANK for misc in map("".join, zip(*items, strict=True))]
    for column, get in _COLUMN_GETTERS:
        columns[column] = [BLANK if value is None else str(value) or BLANK for value in map(get, tokens)]
    return map("\t".join, zip(*columns, strict=False))


def _value_items(tokens: Sequence[Token], pinned: Collection[int]) -> list[list[str]]:
    """Columns of MISC items, each after a bar."""
    items = [[_language_and_norm(token) for token in tokens]]
    for index in pinned:
        items[0][index] = _language_and_norm(tokens[index], always_norm=True)
    for key, get in _TAG_GETTERS:
        items.append([key + tag if tag and tag != OUTSIDE else "" for tag in map(get, tokens)])
    return items


def _language_and_norm(token: Token, *, always_norm: bool = False) -> str:
    """MISC items, each after a bar."""
    items = _language_items(token.lang, token.feats, token.upos) if token.lang else ""
    if token.upos == "AUX" and token.lang and layout.ISO_KEY not in items:
        items += _auxiliary_language(token)
    if token.norm and (always_norm or token.norm != token.form):
        items += f"|{layout.NORM_KEY}={layout.escape(token.norm)}"
    return items


@lru_cache(maxsize=1 << 12)
def _language_items(tag: str, feats: str | None, upos: str | None) -> str:
    """UD's validator checks features by `Lang=`, so a name or a number that has some needs one too."""
    code = layout.iso_code(tag)
    if code is None and feats and tag != OTHER:
        code = inflected_as(feats, upos)
    return f"|{layout.TAG_KEY}={tag}" + (f"|{layout.ISO_KEY}={code}" if code else "")


def _auxiliary_language(token: Token) -> str:
    """The validator lists the auxiliaries' lemmas by language."""
    if not token.lemma or token.lang == OTHER:
        return ""
    return f"|{layout.ISO_KEY}={HINDI.tag if has_devanagari(token.lemma) else ENGLISH.tag}"


def _updated_comments(lines: Sequence[str], required: dict[str, str]) -> Iterator[str]:
    """The sentence's comments, with a `# text` that is true, and any required one that it lacks."""
    missing = dict(required)
    for line in lines:
        if comment := layout.COMMENT.fullmatch(line):
            key, value = comment[1], comment[2]
            missing.pop(key, None)
            if key == "text" and value.split() != required[key].split():
                line = f"# text = {required[key]}"
        if line.startswith("#"):
            yield line.rstrip()
    yield from (f"# {key} = {value}" for key, value in missing.items())


def _updated_rows(
    sentence: Sentence, glued: list[bool], pinned: Collection[int], extras: list[str] | None
) -> Iterator[str]:
    rows = [line.split("\t") for line in sentence.conllu if not line.startswith("#")]
    words = [row for row in rows if row[ID].isdecimal()]
    fresh = map("".join, zip(*_value_items(sentence.tokens, pinned), strict=True))
    for index, (row, token, items) in enumerate(zip(words, sentence.tokens, fresh, strict=True)):
        if row[MISC] != items[1:]:
            row[MISC] = merged_misc(row, token, always_norm=index in pinned)
        if extras and extras[index]:
            row[MISC] = (row[MISC] + extras[index]).removeprefix(f"{BLANK}|")
    for column, get in _COLUMN_GETTERS:
        for row, value in zip(words, map(get, sentence.tokens), strict=True):
            if value is not None:
                row[column] = str(value) or BLANK
    _mark_spacing(rows, words, glued)
    return map("\t".join, rows)


def _mark_spacing(rows: list[Row], words: list[Row], glued: list[bool]) -> None:
    """Add `SpaceAfter=No` where the text has no space. A multiword token has it in place of its words."""
    last_words = dict(enumerate(words))
    if len(rows) > len(words):
        for row, before in zip(rows, accumulate(row[ID].isdecimal() for row in rows), strict=True):
            if (span := layout.RANGE.fullmatch(row[ID])) and before < int(span[2]) <= len(words):
                for index in range(before, int(span[2])):
                    last_words.pop(index, None)
                last_words[int(span[2]) - 1] = row
    for index, row in last_words.items():
        if glued[index] and NO_SPACE not in row[MISC]:
            row[MISC] = NO_SPACE if row[MISC] == BLANK else f"{row[MISC]}|{NO_SPACE}"


def merged_misc(row: Row, token: Token, *, always_norm: bool = False) -> str:
    """The row's MISC with the token's values in it. What says "leave this alone" stays while it is true."""
    old = layout.misc_items(row[MISC])
    stated = token.norm is not None and layout.escape(token.norm) == old.get(layout.NORM_KEY)
    new = layout.misc_items(_language_and_norm(token, always_norm=always_norm or stated))
    replaced = {*_CONFIDENCE_KEYS, *new}
    if token.lang:
        replaced.add(layout.ISO_KEY)
        if _keeps_iso_code(old, row, token):
            new = (
                {layout.TAG_KEY: token.lang, layout.ISO_KEY: ""} | new | {layout.ISO_KEY: old[layout.ISO_KEY]}
            )
    if token.norm:
        replaced.add(layout.NORM_KEY)
    if token.feats:
        replaced.add(layout.FEATS_KEY)
    for field, key in layout.TAG_KEYS.items():
        if tag := getattr(token, field):
            replaced.add(key)
            if tag != OUTSIDE or old.get(key) == OUTSIDE:
                new[key] = tag
    kept = [item for item in row[MISC].split("|") if item != BLANK and item.partition("=")[0] not in replaced]
    return "|".join([*map("=".join, new.items()), *kept]) or BLANK


def _keeps_iso_code(old: Items, row: Row, token: Token) -> bool:
    code = old.get(layout.ISO_KEY)
    if code is None or token.lang is None:
        return False
    if layout.is_variety(code):
        return True
    unchanged = layout.language_tag(old) == token.lang and row[FEATS] in (BLANK, token.feats or row[FEATS])
    return unchanged and layout.iso_code(token.lang) is None
