"""CoNLL-U in and out. The HIENCS crawler's variant (the norm third, the language ninth) is read too."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from khichdi.doc import Doc, Sentence, Token
from khichdi.errors import InputError
from khichdi.fields import OUTPUTS
from khichdi.formats.files import MAX_LINE_CHARACTERS, display_name, read_lines
from khichdi.text.scripts import nfc

COLUMNS = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")
ID, FORM, LEMMA, UPOS, XPOS, FEATS, HEAD, DEPREL, DEPS, MISC = range(len(COLUMNS))
_IN_COLUMNS = [(COLUMNS.index(output.conllu), output) for output in OUTPUTS if output.conllu in COLUMNS]
# The language and the norm have rules of their own.
_IN_MISC = {o.conllu: o.name for o in OUTPUTS if o.conllu.endswith("=") and o.name not in ("lang", "norm")}

_NOT_A_WORD = re.compile(r"[0-9]+[\-.][0-9]{1,9}")  # a multiword token or an empty node
_COMMENT = re.compile(r"#\s*(sent_id|text|meta)\s*=\s*(.*)")
_ESCAPE = re.compile(r"\\[\\p]")
# UD reads Lang as an ISO code, in which "ne" is Nepali.
_NOT_ISO = frozenset({"ne", "acro", "univ", "mixed", "other", "undef"})


class Block(NamedTuple):
    """A sentence's lines, without their endings and with them."""

    name: str
    start: int
    lines: list[str]
    raw: str


def read_conllu(path: str | Path, *, implied_norms: bool = True) -> Iterator[Doc]:
    """One Doc for each sentence. `_` is None.

    `Norm=` is written only where it differs, so a token that has a language but no `Norm=` has its form
    as its norm; with `implied_norms=False` it has None.
    """
    return (parse_block(block, implied_norms=implied_norms) for block in read_blocks(path))


def read_blocks(path: str | Path) -> Iterator[Block]:
    name = display_name(path)
    raw: list[str] = []
    start = size = 0
    has_words = False

    def block() -> Block:
        ending = "\r\n" if raw[0].endswith("\r\n") else "\n"
        lines = [line.rstrip("\r\n") for line in raw]
        return Block(name, start, lines, ending.join([*filter(str.strip, lines), "", ""]))

    for number, line in read_lines(path):
        if not line.isspace():
            start = start if raw else number
            raw.append(line)
            has_words = has_words or line[0] != "#"
            if (size := size + len(line)) > 4 * MAX_LINE_CHARACTERS:
                raise InputError(f"{name}:{start}: the sentence is too long; is a blank line missing?")
        elif has_words:
            yield block()
            raw, size, has_words = [], 0, False
        elif raw:  # comments set apart by a blank line go with the next sentence
            raw.append(line)
    if has_words:
        yield block()


def parse_block(block: Block, *, implied_norms: bool = True) -> Doc:
    comments: dict[str, str] = {}
    rows: list[list[str]] = []
    numbers: list[int] = []
    lines = []
    for number, line in enumerate(block.lines, block.start):
        if line.startswith("#"):
            if comment := _COMMENT.fullmatch(line):
                comments[comment[1]] = comment[2].strip()
        elif not line.strip():
            continue
        else:
            line = line.rstrip()
            row = line.split("\t")
            if len(row) != 10 or "" in row:
                found = f"has {len(row)} tab-separated columns" if len(row) != 10 else "has an empty column"
                raise InputError(f"{block.name}:{number}: the line {found}; CoNLL-U has 10, with _ for none")
            if row[ID] == str(len(rows) + 1):
                if row[DEPS].isalpha():
                    line = "\t".join(_from_crawler(row))
                rows.append(row)
                numbers.append(number)
            elif not _NOT_A_WORD.fullmatch(row[ID]):
                raise InputError(f"{block.name}:{number}: the ID is {row[ID][:20]!r}, not {len(rows) + 1}")
        lines.append(line)
    if not rows:
        raise InputError(f"{block.name}:{block.start}: the sentence has no words")

    text = comments.get("text", "")
    starts = _align(text, rows)
    if starts is None:
        text = "".join([row[FORM] + ("" if "SpaceAfter=No" in row[MISC] else " ") for row in rows])
        text = text.removesuffix(" ")
        starts = _align(text, rows)
    if starts is None:
        raise InputError(
            f"{block.name}:{block.start}: a form in this sentence starts or ends with white space"
        )
    tokens = []
    for row, start, number in zip(rows, starts, numbers, strict=True):
        form, head = row[FORM], row[HEAD]
        if head != "_" and not (head.isdecimal() and len(head) < 10 and int(head) <= len(rows)):
            raise InputError(f"{block.name}:{number}: the HEAD is {head[:20]!r}, not from 0 to {len(rows)}")
        values = _read_values(row)
        if implied_norms and values["lang"] and not values["norm"]:
            values["norm"] = form
        tokens.append(Token(form, start, start + len(form), **values))
    return Doc(text, [Sentence(tokens, lines)], _read_meta(comments))


def _from_crawler(row: list[str]) -> list[str]:
    """Move the crawler's norm and language into MISC."""
    norm = row[FORM] if row[LEMMA] == "_" else row[LEMMA]
    row[MISC] = _merge_misc(row[MISC], Token(row[FORM], lang=row[DEPS], norm=norm))
    row[LEMMA] = row[DEPS] = "_"
    return row


def _align(text: str, rows: list[list[str]]) -> list[int] | None:
    """Where each form starts, if the text is just these forms and white space."""
    starts = []
    position = 0
    for row in rows:
        while text[position : position + 1].isspace():
            position += 1
        if not text.startswith(row[FORM], position):
            return None
        starts.append(position)
        position += len(row[FORM])
    return starts if position == len(text) else None


def _read_values(row: list[str]) -> dict[str, Any]:
    values: dict[str, Any] = {o.name: o.type(row[column]) for column, o in _IN_COLUMNS if row[column] != "_"}
    values["lang"], values["norm"] = _read_misc(row[MISC])
    for item in row[MISC].split("|"):
        key, equals, value = item.partition("=")
        if key + equals in _IN_MISC:
            values[_IN_MISC[key + equals]] = value
    return values


def _read_misc(misc: str) -> tuple[str | None, str | None]:
    tag = iso = norm = None
    for item in misc.split("|"):
        if item.startswith("CSID="):
            tag = item[5:]
        elif item.startswith("Lang="):
            iso = item[5:]
        elif item.startswith("Norm="):
            norm = item[5:]
            if "\\" in norm:
                norm = _ESCAPE.sub(lambda escape: "|" if escape[0] == r"\p" else "\\", norm)
    return tag or iso or None, norm


def _read_meta(comments: dict[str, str]) -> dict[str, Any]:
    meta: Any = {}
    if "meta" in comments:
        try:
            meta = json.loads(comments["meta"])
        except (ValueError, RecursionError):
            meta = None
        if not isinstance(meta, dict):  # some other program's comment
            meta = {"meta": comments["meta"]}
    return {"sent_id": comments["sent_id"], **meta} if "sent_id" in comments else dict(meta)


def to_conllu(doc: Doc, number: int = 1) -> str:
    """A Doc's sentences, with the ids `number`-1, `number`-2 and so on. An empty Doc writes nothing."""
    blocks = []
    for index, sentence in enumerate((s for s in doc.sentences if s.tokens), 1):
        tokens = sentence.tokens
        ends = [token.end for token in tokens]
        glued = [token.start == end for token, end in zip(tokens[1:], ends, strict=False)]
        glued.append(bool(doc.text[ends[-1] : ends[-1] + 1].strip()))
        text = " ".join(doc.text[tokens[0].start : ends[-1]].split())
        comments = {"sent_id": f"{number}-{index}", "text": text}
        if sentence.conllu:
            blocks.append("\n".join([*_updated(sentence, comments), "\n"]))
            continue
        lines = [f"# newdoc id = {number}"] if index == 1 else []
        lines += [f"# {key} = {value}" for key, value in comments.items()]
        if doc.meta and index == 1:
            lines.append(f"# meta = {_one_line_json(doc.meta)}")
        blocks.append(nfc("\n".join([*lines, *_token_lines(tokens, glued), "\n"])))
    return "".join(blocks)


def _one_line_json(value: Any) -> str:
    """JSON that neither NFC nor any program's idea of a line break will change."""
    readable = json.dumps(value, ensure_ascii=False)
    return readable if readable.isprintable() and nfc(readable) == readable else json.dumps(value)


def _token_lines(tokens: Sequence[Token], glued: list[bool]) -> Iterator[str]:
    for number, token in enumerate(tokens, 1):
        misc = _language_items(token.lang) if token.lang else ""
        if token.norm and token.norm != token.form:
            misc += _norm_item(token.norm)
        if glued[number - 1]:
            misc += "|SpaceAfter=No"
        row = ["_"] * len(COLUMNS)
        row[ID], row[FORM], row[MISC] = str(number), token.form, misc[1:] or "_"
        _put_values(row, token)
        yield "\t".join(row)


def _put_values(row: list[str], token: Token) -> None:
    for column, output in _IN_COLUMNS:
        if (value := getattr(token, output.name)) is not None:
            row[column] = str(value) or "_"


def _language_items(lang: str) -> str:
    code = lang.lower()
    return f"|CSID={lang}" if code in _NOT_ISO or len(code) > 3 else f"|CSID={lang}|Lang={code}"


def _norm_item(norm: str) -> str:
    return "|Norm=" + norm.replace("\\", "\\\\").replace("|", r"\p")


def _merge_misc(misc: str, token: Token) -> str:
    """Replace the items that the token has values for, and keep the rest."""
    new = _language_items(token.lang) if token.lang else ""
    if token.norm and (token.norm != token.form or _read_misc(misc)[1] == token.norm):
        new += _norm_item(token.norm)
    replaced = ("CSID=", "Lang=") * bool(token.lang) + ("Norm=",) * bool(token.norm)
    kept = [item for item in misc.split("|") if item != "_" and not item.startswith(replaced)]
    return "|".join([*new.split("|")[1:], *kept]) or "_"


def _updated(sentence: Sentence, required: dict[str, str]) -> Iterator[str]:
    """The sentence's own lines with the tokens' values put in, and any required comment that it lacks."""
    comments = [line for line in sentence.conllu if line.startswith("#")]
    present = {match[1] for line in comments if (match := _COMMENT.fullmatch(line))}
    yield from comments
    yield from (f"# {key} = {value}" for key, value in required.items() if key not in present)
    tokens = iter(sentence.tokens)
    for line in sentence.conllu:
        row = line.split("\t")
        if row[ID].isdigit():
            token = next(tokens)
            _put_values(row, token)
            row[MISC] = _merge_misc(row[MISC], token)
            yield "\t".join(row)
        elif not line.startswith("#"):
            yield line
