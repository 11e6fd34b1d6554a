"""Language tags for text whose labels are coarser than HIENCS's."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable

from khichdi.doc import Token
from khichdi.languages import ACRONYM, ENGLISH, NAME
from khichdi.training.data.treebanks import LONGEST_ACRONYM, Tree
from khichdi.training.networks.encoded import ANY_OF


class LooseTags:
    """The labelled posts have no tag for acronyms, and their names leave out days and nationalities.

    A token may take any tag that the treebanks might give it. Offering "acro" to every token would make it
    the one tag that is never wrong.
    """

    def __init__(self, trees: Iterable[Tree], english_words: Container[str]) -> None:
        counts: defaultdict[str, Counter[str | None]] = defaultdict(Counter)
        for token in (token for tree in trees for token in tree):
            counts[token.form.lower()][token.lang] += 1
        self._usual = {key: tags.most_common(1)[0][0] for key, tags in counts.items()}
        self._english_words = english_words

    def __call__(self, token: Token) -> Token:
        tags = (token.lang or "").split(ANY_OF)
        if ENGLISH.tag not in tags and NAME not in tags:
            return token
        key = token.form.lower()
        if len(key) <= LONGEST_ACRONYM and (token.form.isupper() or key not in self._english_words):
            tags.append(ACRONYM)
        if (usual := self._usual.get(key)) in (NAME, ACRONYM):
            tags.append(usual)
        return token._replace(lang=ANY_OF.join(dict.fromkeys(tags)))
