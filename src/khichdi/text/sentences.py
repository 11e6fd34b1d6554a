"""The sentence splitter. It makes only the cuts that are sure: a model adds others, but undoes none."""

from bisect import bisect_left

import regex

from khichdi.text import abbreviations
from khichdi.text.patterns import FLAGS, SENTENCE_MARKS, SYLLABLE
from khichdi.text.scripts import canonical, has_devanagari, is_universal

_MARKS = frozenset(SENTENCE_MARKS + ",|")
# What a stop can end in, since invisible marks belong to the token before them.
_LAST_CHARACTERS = _MARKS | frozenset("\u00ad\u200b\u200c\u200d\u200e\u200f\u202c\u2060\u2069\ufe0f\ufeff")
_STRONG = frozenset(SENTENCE_MARKS) - {".", "…"}
_OPENER = regex.compile(r"[(\[{“‘«\p{Sc}]$|[-–—~]+$|[#@]\w|\d")
_LINE_BREAK = regex.compile(r"[\n\r\v\f\x85\u2028\u2029]")
_LAUGHTER = regex.compile(r"(?i)a?(?:h++[aei]++){2,}+h*|lo+l+z?|lmf?ao+|rofl")
_INITIAL = regex.compile(rf"[A-Za-z] | {SYLLABLE}", FLAGS)
_NOT_INITIALS = frozenset(["h", "H", "I", "u", "जी", "आई", *abbreviations.SHORT_LAST_WORDS])
_TITLES = frozenset(abbreviations.ABBREVIATIONS + abbreviations.CAPITALISED)
_LIST_MARKER = regex.compile(r"(?i)[ivx]{1,4}|[a-z]|[aq]?\d{1,2}")


def sentence_ends(forms: list[str], gaps: list[str]) -> list[int]:
    """The index after each sentence's last token. `gaps[i]` is the white space before `forms[i]`."""
    stops = [i for i, form in enumerate(forms[:-1]) if form[-1] in _LAST_CHARACTERS and _is_stop(forms, i)]
    if len(stops) > 1:
        stops = _without_numbering(forms, stops)
    if not "".join(gaps).isprintable():
        stops = sorted({*stops, *(i for i in range(len(forms) - 1) if _ends_line(forms[i], gaps[i + 1]))})
    ends = []
    word = _next_word(forms, 0) if stops else 0  # the first word since the last stop
    for stop in stops:
        if stop < word:
            continue
        following = _next_word(forms, stop + 1)
        if following == len(forms):
            break
        end = _after_trailers(forms, gaps, stop + 1, following)
        later = bisect_left(stops, following)
        next_stop = stops[later] if later < len(stops) else len(forms)
        if _LINE_BREAK.search(gaps[end]) or (
            _divides(forms, gaps, range(word, stop), range(following, next_stop))
            and not _runs_on(forms, gaps, end)
        ):
            ends.append(end)
        word = following
    return [*ends, len(forms)] if forms else []


def _is_stop(forms: list[str], i: int) -> bool:
    form = canonical(forms[i])
    if form == ".":  # spaced dots are an ellipsis too
        return not any(other[0] == "." for other in forms[max(i - 1, 0) : i] + forms[i + 1 : i + 2])
    if form[0] == "|":  # typed for a danda
        return i > 0 and has_devanagari(forms[i - 1])
    if form[0] in _MARKS:
        return form[-1] != "," and not _STRONG.isdisjoint(form)
    may_end = form[-1] == "." and (form.count(".") > 1 or form.lower() in abbreviations.MAY_END_SENTENCE)
    return may_end and forms[i + 1].istitle() and forms[i + 1].lower() in abbreviations.STARTERS


def _without_numbering(forms: list[str], stops: list[int]) -> list[int]:
    """In a text that has both "1." and "2.", such dots number a list."""
    numbered = {i: forms[i - 1] for i in stops if i and forms[i] == "." and forms[i - 1].isdecimal()}
    if not {"1", "2"} <= set(numbered.values()):
        return stops
    return [i for i in stops if i not in numbered or len(numbered[i]) > 2]


def _divides(forms: list[str], gaps: list[str], before: range, after: range) -> bool:
    """Whether the stop at the end of the tokens `before` it surely parts them from those `after` it."""
    if any(_is_laughter(forms, side) for side in (before, after)):
        return False
    stop = before.stop
    if forms[stop] != ".":
        return True
    last, following = forms[stop - 1], forms[stop + 1]
    if _is_shortened(forms, stop - 1) or (last[-1].isdecimal() and following[0].isdecimal()):
        return False
    if len(before) == 1 and _LIST_MARKER.fullmatch(last):
        return False
    # People also scatter dots between words, with no space after them or with one before.
    well_spaced = not gaps[stop] and (bool(gaps[stop + 1]) or after.start > stop + 1)
    return well_spaced or (len(before) > 1 and not forms[after.start][0].islower())


def _is_laughter(forms: list[str], side: range) -> bool:
    """Laughter alone is no sentence: it goes with its neighbour."""
    return bool(side and _LAUGHTER.fullmatch(forms[side.start])) and (
        _next_word(forms, side.start + 1) >= side.stop
    )


def _is_shortened(forms: list[str], i: int) -> bool:
    """Whether a word that has a dot after it may be an initial or an abbreviation."""
    word = forms[i]
    if word in _NOT_INITIALS:  # unless it stands among initials
        after_initial = i > 0 and forms[i - 1][-1] == "." and len(forms[i - 1]) > 1
        return word in abbreviations.WORD_LETTER_NAMES and (after_initial or forms[i + 2][-1] == ".")
    if word.lower() in abbreviations.DOUBTFUL:
        return not (forms[i + 2].istitle() and forms[i + 2].isalpha())
    return word in _TITLES or word.lower() in _TITLES or _INITIAL.fullmatch(word) is not None


def _ends_line(form: str, gap: str) -> bool:
    """A line break ends a sentence, but for a single one after a comma."""
    return gap != " " and len(_LINE_BREAK.findall(gap.replace("\r\n", "\n"))) > (form == ",")


def _next_word(forms: list[str], i: int) -> int:
    while i < len(forms) and is_universal(canonical(forms[i])):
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
        if _OPENER.match(canonical(form)) or (form[0] in "\"'*" and gaps[i] and not gaps[i + 1]):
            end = i
    return end


def _runs_on(forms: list[str], gaps: list[str], end: int) -> bool:
    """Whether the stop only closed a quotation or an aside, as in: "kyun?" usne poocha."""
    closed = forms[end - 1][0] in "\"'”’)]"
    return closed and (forms[end][0].islower() or has_devanagari(forms[end])) and gaps[end] in ("", " ")
