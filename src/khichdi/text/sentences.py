"""The sentence splitter. It is cautious, since a wrong cut loses arcs and a missed one loses little."""

import regex

from khichdi.text.patterns import SENTENCE_MARKS
from khichdi.text.scripts import canonical, has_devanagari, is_universal

_MARKS = frozenset(SENTENCE_MARKS + ",|")
_STRONG = frozenset(SENTENCE_MARKS) - {".", "…"}
_OPENER = regex.compile(r"[(\[{“‘«\p{Sc}]$|[-–—]+$|[#@]\w|\d")
_LINE_BREAK = regex.compile(r"[\n\r\v\f\x85\u2028\u2029]")


def sentence_ends(forms: list[str], gaps: list[str]) -> list[int]:
    """The index after each sentence's last token. `gaps[i]` is the white space before `forms[i]`."""
    stops = [i for i, form in enumerate(forms) if form[0] in _MARKS and _is_stop(forms, i)]
    if not "".join(gaps).isprintable():
        stops = sorted({*stops, *(i for i in range(len(forms) - 1) if _ends_line(forms[i], gaps[i + 1]))})
    ends = []
    word = -1  # the first word of the current sentence
    for stop in stops:
        if stop + 1 == len(forms):
            break
        if word < 0:
            word = _next_word(forms, 0)
        if stop < word:
            continue
        following = _next_word(forms, stop + 1)
        if following == len(forms):
            break
        end = _after_trailers(forms, gaps, stop + 1, following)
        word = following
        if not _runs_on(forms, gaps, end):
            ends.append(end)
    return [*ends, len(forms)] if forms else []


def _is_stop(forms: list[str], i: int) -> bool:
    form = canonical(forms[i]) if not forms[i].isascii() else forms[i]
    if form == ".":  # spaced dots are an ellipsis too
        return not any(other[0] == "." for other in forms[max(i - 1, 0) : i] + forms[i + 1 : i + 2])
    if form[0] == "|":  # typed for a danda
        return i > 0 and has_devanagari(forms[i - 1])
    return form[-1] != "," and not _STRONG.isdisjoint(form)


def _ends_line(form: str, gap: str) -> bool:
    """A line break ends a sentence, but for a single one after a comma."""
    return gap != " " and len(_LINE_BREAK.findall(gap.replace("\r\n", "\n"))) > (form == ",")


def _next_word(forms: list[str], i: int) -> int:
    while i < len(forms) and is_universal(forms[i] if forms[i].isascii() else canonical(forms[i])):
        i += 1
    return i


def _after_trailers(forms: list[str], gaps: list[str], start: int, word: int) -> int:
    """Share out what lies between a stop and the next word: closers, emoji and links stay behind."""
    for i in range(word, start - 1, -1):
        if _LINE_BREAK.search(gaps[i]):
            return i
    end = word
    for i in range(word - 1, start - 1, -1):
        form = forms[i]
        if form[0] in _MARKS or "://" in form:
            break
        if _OPENER.match(canonical(form)) or (form[0] in "\"'" and gaps[i] and not gaps[i + 1]):
            end = i
    return end


def _runs_on(forms: list[str], gaps: list[str], end: int) -> bool:
    """Whether the stop only closed a quotation or an aside, as in: "kyun?" usne poocha."""
    closed = forms[end - 1][0] in "\"'”’)]"
    return closed and (forms[end][0].islower() or has_devanagari(forms[end])) and gaps[end] in ("", " ")
