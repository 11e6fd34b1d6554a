"""What the two directions share: look each distinct word up, and give the rest to a network all at once."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence

from khichdi.doc import Candidate
from khichdi.stage import MAX_FORM_CHARACTERS

Column = Sequence[str | None]
Word = tuple[str, str | None]  # with its token's language tag
# A known word's own spelling has this much of the probability, and the guesses share the rest.
_TRUST_IN_TABLE = 0.6


class Writer(ABC):
    """Rewrites norms in one script. It holds no state between calls."""

    # Its one group matches the words that may need rewriting.
    pattern: re.Pattern[str]

    def rewrite(self, forms: Sequence[str], langs: Column, norms: Column) -> list[str | None]:
        """Each norm in this script, by itself. Whatever cannot be converted stays as it is."""
        tokens = list(zip(forms, langs, norms, strict=True))
        written = {token: token[2] for token in tokens}
        pieces = {}
        for token, norm in written.items():
            if norm and len(norm) < MAX_FORM_CHARACTERS and (prepared := self.prepare(norm, token[1])):
                pieces[token] = self.pattern.split(prepared)
        spellings = self._spell({(word, token[1]) for token, parts in pieces.items() for word in parts[1::2]})
        for token, parts in pieces.items():
            form, lang, _ = token
            parts[1::2] = [spellings[word, lang] for word in parts[1::2]]
            written[token] = self.finish("".join(parts), form)
        return list(map(written.__getitem__, tokens))

    def rewrite_sentences(
        self, forms: Sequence[str], langs: Column, norms: Column, bounds: Sequence[int]
    ) -> list[str | None]:
        """The same for running text, where a word's neighbours in its sentence may matter."""
        return self.rewrite(forms, langs, norms)

    def _spell(self, words: Iterable[Word]) -> dict[Word, str]:
        spellings = {word: self.look_up(*word) or "" for word in words}
        unknown = sorted((word for word, spelling in spellings.items() if not spelling), key=str)
        for word, guess in zip(unknown, self.guess(unknown) if unknown else (), strict=True):
            spellings[word] = guess or word[0]
        return spellings

    @abstractmethod
    def prepare(self, norm: str, lang: str | None) -> str | None:
        """The text to convert; None if the norm stays as it is."""

    @abstractmethod
    def look_up(self, word: str, lang: str | None) -> str | None:
        """A word's spelling by table or by rule."""

    @abstractmethod
    def guess(self, words: Sequence[Word]) -> list[str | None]:
        """The network's spellings."""

    def finish(self, written: str, form: str) -> str:
        return written


def led_by(known: str, guesses: list[Candidate]) -> list[Candidate]:
    first = _TRUST_IN_TABLE if guesses else 1.0
    others = []
    for form, score in guesses:
        if form == known.lower():
            first += score * (1 - _TRUST_IN_TABLE)
        else:
            others.append(Candidate(form, score * (1 - _TRUST_IN_TABLE)))
    return [Candidate(known, first), *others]
