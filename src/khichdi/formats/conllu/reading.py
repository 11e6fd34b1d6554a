"""Sentences' lines as Docs."""

import re
from bisect import bisect
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import accumulate, pairwise, repeat
from pathlib import Path
from typing import Any

from khichdi.doc import Confidence, Doc, Sentence, Token
from khichdi.errors import InputError
from khichdi.fields import OUTSIDE, Field
from khichdi.formats.conllu import layout
from khichdi.formats.conllu.blocks import Block, comments_of, read_blocks
from khichdi.formats.conllu.edits import MAX_EDITED_WORDS, is_word, mend
from khichdi.formats.conllu.layout import BLANK, DEPS, FORM, HEAD, ID, LEMMA, MISC, NO_SPACE, Items, Row
from khichdi.formats.conllu.writing import merged_misc
from khichdi.formats.json_values import DECODER

# What shows that a file has a field whose usual value is written as nothing.
_SIGNS: dict[Field, re.Pattern[str]] = {
    "norm": re.compile(r"[\t|]Norm=|^[0-9]+(?:\t[^\t\n]*){7}\t[A-Za-z]+\t", re.MULTILINE),
    "feats": re.compile(r"^[0-9]+(?:\t[^\t\n]*){4}\t[^_]", re.MULTILINE),
    "entity": re.compile(r"[\t|]NER="),
}


# A token as the text has it, and how many words it is: more than one for a multiword token.
_Surface = tuple[Row, int]
_NO_CONFIDENCE = Confidence()


def read_conllu(path: str | Path, *, implied_norms: bool = True) -> Iterator[Doc]:
    """One Doc for each sentence of a finished file, such as a gold standard. `_` is None.

    Some values are written as nothing. If any word of the file has `Norm=`, a word that has a language but
    no `Norm=` has its form as its norm. Likewise FEATS is "" and the entity is "O", in a file that has any.
    With `implied_norms=False` all three are None.
    """
    if not implied_norms:
        return (_parse(block, frozenset(), edited=False) for block in read_blocks(path))
    return _read_whole(path)


def _read_whole(path: str | Path) -> Iterator[Doc]:
    held = None if Path(path).is_file() else list(read_blocks(path))  # a pipe can be read only once
    implied = _fields_shown(read_blocks(path) if held is None else held)
    for block in read_blocks(path) if held is None else held:
        yield _parse(block, implied, edited=False)


def _fields_shown(blocks: Iterable[Block]) -> frozenset[Field]:
    missing = dict(_SIGNS)
    for block in blocks:
        missing = {field: sign for field, sign in missing.items() if not sign.search(block.raw)}
        if not missing:
            break
    return frozenset(_SIGNS.keys() - missing.keys())


def parse_block(block: Block, *, implied_norms: bool = True) -> Doc:
    """A sentence that is to be analysed. If it was edited by hand, it is made whole: see `edits`."""
    return _parse(block, frozenset(["norm"] if implied_norms else []), edited=True)


def _parse(block: Block, implied: frozenset[Field], *, edited: bool) -> Doc:
    comment_lines = [line for line in block.lines if line.startswith("#")]
    comments = comments_of(comment_lines)
    numbered = list(numbered_rows(block))
    rows = [row for _, row in numbered]
    words = list(filter(is_word, rows))
    if not words:
        raise InputError(f"{block.name}:{block.start}: the sentence has no words")

    def fault(row: Row, message: str) -> InputError:
        number = next(number for number, other in numbered if other is row)
        return InputError(f"{block.name}:{number}: {message}")

    may_mend = edited and len(words) <= MAX_EDITED_WORDS
    strays = [(row, wanted) for wanted, row in enumerate(words, 1) if row[ID] != str(wanted)]
    if strays and not may_mend:
        row, wanted = strays[0]
        hint = "; is a blank line missing?" if row[ID] == "1" else ""
        if not (edited or hint):
            hint = "; khichdi parse --keep renumbers a file that was edited by hand"
        raise fault(row, f"the ID is {row[ID]!r}, not {wanted}{hint}")

    text = comments.get("text", "")
    surfaces = _surfaces(rows, len(words))
    starts = _align(text, surfaces)
    reworded = starts is None and "text" in comments
    if may_mend and (strays or reworded or block.was_split):
        rows = mend(rows, _rows_after_texts(block, [number for number, _ in numbered]))
        comment_lines = _without_repeats(comment_lines)
        surfaces = _surfaces(rows, len(words))
        starts = _align(text, surfaces)
    if edited and block.follows and not comment_lines:
        # The second half of a split sentence, which `unique_ids` tells from the first.
        comments["sent_id"] = block.follows
        comment_lines.append(f"# sent_id = {block.follows}")
    if starts is None or (edited and _has_lost_space(text, surfaces, starts)):
        text, starts = _spell(surfaces, block)

    for row in words:
        head = row[HEAD]
        if head != BLANK and not (head.isdecimal() and len(head) < 10 and int(head) <= len(words)):
            raise fault(row, f"the HEAD is {head[:20]!r}, not from 0 to {len(words)}, or _ for none")
    tokens = _tokens(words, _word_spans(surfaces, starts, words), implied)
    confidence = _probability(layout.misc_items(words[0][MISC]), layout.START_CONFIDENCE_KEY)
    sentence = Sentence(tokens, [*comment_lines, *map("\t".join, rows)], confidence)
    return Doc(text, [sentence], _meta(comments.get("sent_id"), comments.get("meta", block.meta)))


def numbered_rows(block: Block) -> Iterator[tuple[int, Row]]:
    """The columns of each line that is not a comment, with its number in the file."""
    for number, line in enumerate(block.lines, block.start):
        if line.startswith("#") or not line.strip():
            continue
        row = line.rstrip().split("\t")
        if len(row) != 10 or "" in row:
            found = f"has {len(row)} tab-separated columns" if len(row) != 10 else "has an empty column"
            raise InputError(f"{block.name}:{number}: the line {found}; CoNLL-U has 10, with _ for none")
        if not (is_word(row) or layout.RANGE.fullmatch(row[ID]) or layout.EMPTY_NODE.fullmatch(row[ID])):
            raise InputError(f"{block.name}:{number}: the ID is {row[ID][:20]!r}, not a number")
        yield number, _from_crawler(row) if row[DEPS].isalpha() else row


def _from_crawler(row: Row) -> Row:
    """Move the crawler's norm and language into MISC."""
    norm = row[FORM] if row[LEMMA] == BLANK else row[LEMMA]
    row[MISC] = merged_misc(row, Token(row[FORM], lang=row[DEPS], norm=norm))
    row[LEMMA] = row[DEPS] = BLANK
    return row


def _rows_after_texts(block: Block, row_numbers: list[int]) -> list[int]:
    lines = enumerate(block.lines, block.start)
    return [bisect(row_numbers, number) for number, line in lines if "text" in comments_of([line])]


def _without_repeats(comments: list[str]) -> list[str]:
    """Joined sentences have one id and one text, and start one document and one paragraph."""
    first: dict[str, str] = {}
    for line in comments:
        key = re.match(r"#\s*(newdoc|newpar|sent_id|text)\b\s*(=|id\b|$)", line)
        first.setdefault(key[1] if key else line, line)
    metas = [line for line in first.values() if re.match(r"#\s*meta\s*=", line)]
    # Another post's fields are no longer this sentence's own, but they are not lost.
    return [line.replace("meta", "joined_meta", 1) if line in metas[1:] else line for line in first.values()]


def _surfaces(rows: list[Row], words: int) -> list[_Surface]:
    if words == len(rows):
        return list(zip(rows, repeat(1)))
    surfaces = []
    position = covered = 0
    for row in rows:
        if is_word(row):
            position += 1
            if position > covered:
                surfaces.append((row, 1))
        elif span := layout.RANGE.fullmatch(row[ID]):
            first, last = int(span[1]), int(span[2])
            if covered < first == position + 1 and first < last <= words:
                surfaces.append((row, last - position))
                covered = last
    return surfaces


def _align(text: str, surfaces: list[_Surface]) -> list[int] | None:
    """Where each token starts, if the text is just these tokens and white space."""
    starts = []
    position = 0
    for row, _ in surfaces:
        while text[position : position + 1].isspace():
            position += 1
        if not text.startswith(row[FORM], position):
            return None
        starts.append(position)
        position += len(row[FORM])
    return starts if position == len(text) else None


def _has_lost_space(text: str, surfaces: list[_Surface], starts: list[int]) -> bool:
    """Whether `SpaceAfter=No` was added where the text still has a space."""
    return any(
        NO_SPACE in row[MISC] and text[following - 1].isspace()
        for (row, _), following in zip(surfaces, starts[1:], strict=False)
    )


def _spell(surfaces: list[_Surface], block: Block) -> tuple[str, list[int]]:
    """The text that the tokens make, and where each starts."""
    text = "".join([row[FORM] + ("" if NO_SPACE in row[MISC] else " ") for row, _ in surfaces])
    text = text.removesuffix(" ")
    starts = _align(text, surfaces)
    if starts is None:
        raise InputError(
            f"{block.name}:{block.start}: a form in this sentence starts or ends with white space"
        )
    return text, starts


def _word_spans(surfaces: list[_Surface], starts: list[int], words: list[Row]) -> list[tuple[int, int]]:
    """Words that spell their multiword token (did n't) get their own parts of it. Others share it all."""
    spans: list[tuple[int, int]] = []
    for (row, count), start in zip(surfaces, starts, strict=True):
        if count == 1:
            spans.append((start, start + len(row[FORM])))
            continue
        forms = [word[FORM] for word in words[len(spans) : len(spans) + count]]
        if "".join(forms) == row[FORM]:
            spans += pairwise(accumulate(map(len, forms), initial=start))
        else:
            spans += [(start, start + len(row[FORM]))] * count
    return spans


def _tokens(words: list[Row], spans: list[tuple[int, int]], implied: frozenset[Field]) -> list[Token]:
    """Made a column at a time, which is several times quicker than a token at a time."""
    cells = list(zip(*words, strict=True))
    items = list(map(layout.misc_items, cells[MISC]))
    columns: dict[str, Any] = {"form": cells[FORM]}
    columns["start"], columns["end"] = zip(*spans, strict=True)
    for at, output in layout.IN_COLUMNS:
        convert = _sorted_features if output.name == "feats" else output.type
        columns[output.name] = [None if cell == BLANK else convert(cell) for cell in cells[at]]
    for field, key in layout.TAG_KEYS.items():
        default = OUTSIDE if field in implied else None
        columns[field] = [found.get(key, default) for found in items]
    columns["lang"] = list(map(layout.language_tag, items))
    columns["norm"] = [layout.unescape(found.get(layout.NORM_KEY, "")) or None for found in items]
    if "norm" in implied:
        triples = zip(columns["norm"], columns["lang"], cells[FORM], strict=True)
        columns["norm"] = [norm or (form if lang else None) for norm, lang, form in triples]
    for index, found in enumerate(items):
        if "feats" in implied or found.get(layout.FEATS_KEY) == layout.NO_FEATS:
            columns["feats"][index] = columns["feats"][index] or ""
    pairs = zip(cells[MISC], items, strict=True)
    columns["confidence"] = [
        _confidence(found) if "Conf=" in misc else _NO_CONFIDENCE for misc, found in pairs
    ]
    return list(map(Token._make, zip(*(columns[name] for name in Token._fields), strict=True)))


@lru_cache(maxsize=1 << 10)
def _sorted_features(feats: str) -> str:
    return "|".join(sorted(feats.split("|"), key=str.lower))


def _confidence(items: Items) -> Confidence:
    return Confidence(**{field: _probability(items, key) for field, key in layout.CONFIDENCE_KEYS.items()})


def _probability(items: Items, key: str) -> float | None:
    try:
        value = float(items[key])
    except (KeyError, ValueError):
        return None
    return value if 0 <= value <= 1 else None


def _meta(sentence_id: str | None, comment: str | None) -> dict[str, Any]:
    meta: Any = {}
    if comment is not None:
        try:
            meta = DECODER.decode(comment)
        except (ValueError, RecursionError):
            meta = None
        if not isinstance(meta, dict):  # some other program's comment
            meta = {"meta": comment}
    return dict(meta) if sentence_id is None else {"sent_id": sentence_id, **meta}
