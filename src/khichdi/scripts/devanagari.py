"""English words, names and acronyms in Devanagari, by their sound: wait is वेट, and otp is ओटीपी."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property

from khichdi.doc import Candidate
from khichdi.languages import ACRONYM, ENGLISH, HINDI, OTHER
from khichdi.normalize.speller import AS_ENGLISH, BY_SOUND, Speller
from khichdi.scripts.letters import HALANT, spelled_out
from khichdi.scripts.tables import read_table
from khichdi.scripts.writer import Column, Word, Writer, led_by
from khichdi.storage.folder import ModelFolder
from khichdi.text.scripts import canonical, is_universal, nfd

# A digit, an underscore and the like, or a dot inside something longer than initials: A12, report.pdf.
_CODE = re.compile(r"[\d_@#=\\]|[a-z]\.[a-z]{3}|[a-z]{3}\.[a-z]", re.IGNORECASE)
_ACCENT = re.compile("(?<=[A-Za-z])[\u0300-\u036f]+")
_FOREIGN_LETTER = re.compile(r"[^\W\dA-Za-zऀ-ॿ]")
_STRETCHED = re.compile(r"(.)\1{2,}")
_CAMEL_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_SYLLABLES = re.compile(
    r"(?:(?:[^aeiou]|[bcdfgkpst][hlr]|s[kmnptw])?[aeiouy]{1,2}(?:[nmrs](?=[^aeiou]))?)+[^aeiou]?"
)
_MAX_ACRONYM_LETTERS = 6
# The endings that are tokens of their own.
_CLITICS = {"n't": "ंट", "'s": "स", "'m": "म", "'re": "र", "'ve": "व", "'ll": "ल", "'d": "ड"}
_TYPED_CLITICS = {
    case(clitic).replace("'", apostrophe): clitic
    for clitic in _CLITICS
    for case in (str.lower, str.upper)
    for apostrophe in "'’"
}
_CONSONANT = re.compile("[क-ह]\u093c?$")
_LAST_SOUND = re.compile(f"(.+?)({HALANT}?[क-ह]\u093c?)")
_BEAM, _MARGIN = 3, 2.5
# How much likelier a guess is for being a word that Hindi is known to have.
_KNOWN_WORD_ODDS = 8


class DevanagariWriter(Writer):
    pattern = re.compile(r"([A-Za-z]+(?:'[A-Za-z]+)?)")

    def __init__(self, folder: ModelFolder) -> None:
        self._folder = folder
        self._table = read_table(folder, "devanagari")
        # US and IT are listed in capitals, beside us and it.
        self._ambiguous = set(filter(str.isupper, self._table.words))

    @cached_property
    def _english_speller(self) -> Speller:
        return Speller(self._folder, BY_SOUND)

    @cached_property
    def _hindi_speller(self) -> Speller:
        return Speller(self._folder, HINDI.tag)

    @cached_property
    def _known_words(self) -> frozenset[str]:
        return frozenset([*self._table.words.values(), *self._table.names.values()])

    @cached_property
    def _foreign(self) -> frozenset[str]:
        return frozenset(self._table.foreign)

    def rewrite_sentences(
        self, forms: Sequence[str], langs: Column, norms: Column, bounds: Sequence[int]
    ) -> list[str | None]:
        written = self.rewrite(forms, langs, norms)
        for i, norm in enumerate(norms):
            if not (norm in self._ambiguous or norm in _TYPED_CLITICS) or langs[i] == OTHER:
                continue
            sentence = bisect_right(bounds, i)
            start, end = bounds[sentence - 1], bounds[sentence]
            if norm in _TYPED_CLITICS:
                self._join_clitic(norms, written, i, has_host=i > start)
            elif norm:
                neighbours = [forms[j] for j in (i - 1, i + 1) if start <= j < end]
                if langs[i] != ENGLISH.tag or not any(map(_is_shouted, neighbours)):
                    written[i] = self._table.words[norm]
        return written

    def _join_clitic(self, norms: Column, written: list[str | None], i: int, *, has_host: bool) -> None:
        """do and n't share डोंट between them."""
        clitic = _TYPED_CLITICS[norms[i] or ""]
        host, spelling = (norms[i - 1] or "", written[i - 1] or "") if has_host else ("", "")
        whole = self._table.words.get(host.lower() + clitic) if host != spelling else None
        if whole and (halves := _LAST_SOUND.fullmatch(whole)):
            written[i - 1], written[i] = halves.groups()
        else:
            written[i] = _ending(spelling, clitic)

    def prepare(self, norm: str, lang: str | None) -> str | None:
        if lang == OTHER or not self.pattern.search(norm) or is_universal(norm):
            return None
        if norm.isascii() and norm.isalpha():
            return norm
        text = canonical(_ACCENT.sub("", nfd(norm))).replace("’", "'")
        return None if _CODE.search(text) or _FOREIGN_LETTER.search(text) else text

    def look_up(self, word: str, lang: str | None) -> str | None:
        key, is_name = word.lower(), lang != ENGLISH.tag
        if lang == ACRONYM and word.upper() in self._ambiguous:
            return self._table.words[word.upper()]
        return self._table.get(key, is_name) or self._derive(word, lang)

    def _derive(self, word: str, lang: str | None) -> str | None:
        key, is_name = word.lower(), lang != ENGLISH.tag
        if _STRETCHED.search(key):
            shortened = [self._table.get(_STRETCHED.sub(kept, key), is_name) for kept in (r"\1\1", r"\1")]
            if any(shortened):
                return shortened[0] or shortened[1]
        stem, apostrophe, ending = word.partition("'")
        if apostrophe:
            clitic, spelling = "'" + ending.lower(), self.look_up(stem, lang)
            return spelling + _ending(spelling, clitic) if spelling and clitic in _CLITICS else None
        if word.endswith("s") and word[:-1].isupper() and (spelling := self.look_up(word[:-1], lang)):
            return spelling + _ending(spelling, "'s")
        if _is_acronym(word, lang):
            return spelled_out(word)
        parts = _CAMEL_PART.findall(word)
        if len(parts) > 1 and all(spellings := [self.look_up(part, lang) or "" for part in parts]):
            return "".join(spellings)
        return None

    def guess(self, words: Sequence[Word]) -> list[str | None]:
        """An unlisted name is usually Indian, so it is read as Hindi is."""
        keys = {word: _STRETCHED.sub(r"\1", word[0].lower().replace("'", "")) for word in words}
        guesses: dict[Word, list[Candidate]] = {}
        if english := [word for word in words if word[1] == ENGLISH.tag]:
            found = self._english_speller.nbest(
                [AS_ENGLISH + keys[word] for word in english], _BEAM, margin=_MARGIN
            )
            guesses.update(zip(english, found, strict=True))
        if names := [word for word in words if word[1] != ENGLISH.tag]:
            found = self._hindi_speller.nbest([keys[word] for word in names], _BEAM, margin=_MARGIN)
            guesses.update(zip(names, found, strict=True))
        return [max(guesses[word], key=self._likelihood).form if guesses[word] else None for word in words]

    def rank(self, word: str, as_hindi: list[Candidate]) -> list[Candidate]:
        """An English word or a name is written by its sound, ahead of the Hindi words that it resembles."""
        key = word.lower()
        return led_by(self._table.words[key], as_hindi) if key in self._foreign else as_hindi

    def _likelihood(self, guess: Candidate) -> float:
        return guess.score * (_KNOWN_WORD_ODDS if guess.form in self._known_words else 1)


def _ending(spelling: str, clitic: str) -> str:
    if clitic != "'s":
        return _CLITICS[clitic]
    return HALANT + "स" if _CONSONANT.search(spelling) else "ज\u093c"


def _is_acronym(word: str, lang: str | None) -> bool:
    """Whether an unlisted word is read letter by letter."""
    key = word.lower()
    if len(key) > _MAX_ACRONYM_LETTERS:
        return False
    if len(key) <= 2 or not re.search("[aeiouy]", key):
        return True
    if lang == ACRONYM or word.isupper():
        return len(key) == 3 or not _SYLLABLES.fullmatch(key)
    return len(key) == 3 and not _SYLLABLES.fullmatch(key)


def _is_shouted(form: str) -> bool:
    return len(form) > 1 and form.isupper()
