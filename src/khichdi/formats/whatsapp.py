"""The text file that WhatsApp's "Export chat" makes.

31/12/2023, 21:15 - Asha: kal milte hain       Android
[12/31/23, 9:15:03 PM] Asha: kal milte hain    iOS
"""

import re
from collections.abc import Iterator
from pathlib import Path

from khichdi.errors import InputError
from khichdi.formats.entries import MAX_RECORD_LINES, Contents, Entry
from khichdi.formats.files import MAX_LINE_CHARACTERS, display_name, numbered_lines, open_text

COLUMNS = ("time", "sender", "text")

# iOS puts this invisible mark before the words that are its own.
_MARK = "\u200e"
_DATE = r"\d{1,4}[/.\-] ?\d{1,2}[/.\-] ?\d{1,4}\.?"
# "PM", "p. m." or "रात": a language may put its word for the time of day on either side.
_PERIOD = r"[^\d\-–\[\]:,\r\n]{1,16}"
_CLOCK = rf"(?:{_PERIOD})??\d{{1,2}}[:.]\d\d(?:[:.]\d\d)?(?:{_PERIOD})??"
_STAMP = rf"{_DATE},?\s{_CLOCK}|{_CLOCK},\s{_DATE}"
_STYLES = [
    re.compile(rf"[\ufeff\u200e\u200f]*{start}")
    for start in (rf"({_STAMP})\s[\-–]\s", rf"\[({_STAMP})\]:?\s")
]
# The sender ends at a colon. In `Asha changed the subject to "plan: Goa"`, that is inside a quotation.
_SENDER = re.compile(r'((?:[^"“\r\n]|"[^"\r\n]*+"|“[^”\r\n]*+”){1,200}?):(?:[ \xa0]|(?=[\r\n])|$)')
_PLACEHOLDER = re.compile(
    r"""
      <[^<>]*(?:omitted|attached:|[Mm]edi[ae]|édia|ídia|मीडिया)[^<>]*>
    | .+\.\w{2,5}\ \(file\ attached\)
    | (?:image|video|audio|sticker|GIF|document|Contact\ card)\ omitted
    | This\ message\ was\ deleted\.? | You\ deleted\ this\ message\.? | Waiting\ for\ this\ message
    | यह\ (?:मैसेज|संदेश)\ .*(?:डिलीट|हटा|मिटा).*गया.{0,5} | आपने\ यह\ (?:मैसेज|संदेश)\ (?:डिलीट|हटा|मिटा).{0,16}
    | Missed\ (?:group\ )?(?:voice|video)\ call
    | location:\ https://\S+ | live\ location\ shared
    | null
    """,
    re.VERBOSE,
)
# What follows a caption or an edited message.
_NOTE = re.compile(
    rf" ?(?:{_MARK}?<This message was edited>|{_MARK}<attached: [^<>]*>|{_MARK}[\w ]{{1,20}} omitted)$"
)
_DOCUMENT = re.compile(rf".*(?: • {_MARK}\d+ \w+|\.\w{{2,5}}(?= {_MARK}(?:document omitted|<attached)))")


def read_whatsapp(path: str | Path) -> Contents:
    return Contents(_entries(path), COLUMNS)


def _entries(path: str | Path) -> Iterator[Entry]:
    for place, start, lines in _messages(path):
        raw = "".join(lines)
        sender = _SENDER.match(lines[0], start.end())
        if sender and (text := _typed(raw[sender.end() :])):
            yield Entry(place, raw, dict(zip(COLUMNS, (start[1], sender[1], text), strict=True)))


def _messages(path: str | Path) -> Iterator[tuple[str, re.Match[str], list[str]]]:
    """Each message's place, time stamp and lines."""
    name = display_name(path)
    with open_text(path) as stream:
        numbered = numbered_lines(stream, path)
        first, line = next(((number, line) for number, line in numbered if not line.isspace()), (0, ""))
        if not line:
            return
        # The first line settles the style, so that a chat pasted in from another phone stays one message.
        start = next(filter(None, (style.match(line) for style in _STYLES)), None)
        if not start:
            raise InputError(
                f"{name}:{first}: not a WhatsApp export, whose lines start as in "
                "'31/12/23, 21:15 - Asha: ' or '[31/12/23, 21:15:03] Asha: '"
            )
        lines, size = [line], len(line)
        for number, line in numbered:
            if following := start.re.match(line):
                yield f"{name}:{first}", start, lines
                first, start, lines, size = number, following, [], 0
            lines.append(line)
            size += len(line)
            if size > MAX_LINE_CHARACTERS or len(lines) > MAX_RECORD_LINES:
                raise InputError(f"{name}:{first}: the message has no end; is this all one WhatsApp export?")
        yield f"{name}:{first}", start, lines


def _typed(body: str) -> str:
    """What the sender typed, without WhatsApp's own words."""
    first, _, rest = body.replace("\r\n", "\n").replace("\r", "\n").partition("\n")
    if first.startswith(_MARK):
        return ""
    is_placeholder = _PLACEHOLDER.fullmatch(first.strip()) or (_MARK in first and _DOCUMENT.match(first))
    text = rest if is_placeholder else f"{first}\n{rest}"
    return _NOTE.sub("", text.strip())
