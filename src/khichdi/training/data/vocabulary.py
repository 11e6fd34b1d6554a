"""Which words exist, and how common they are."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, pairwise

import regex

from khichdi.normalize.keys import key_of
from khichdi.training.data.sources import MIN_LINES, Sources
from khichdi.training.data.treebanks import Tree, hold_out, read_treebank

DEVANAGARI_WORD = regex.compile(r"[अ-ह][ँ-्]*")
ROMAN_WORD = regex.compile(r"(?<![@#\w/])(?:n't|[a-z0-9]*[a-z][a-z0-9]*(?:'[a-z]+)?)(?![\w/@]|\.\w+@)")

_MERGED_PHRASES = 20_000
# The share of a phrase's uses that are typed as one word.
_MERGED_SHARE = 0.03
_LONGEST_FIRST_WORD = 6
_CLITICS = frozenset(["का", "की", "के", "को", "से", "में", "पे", "ने", "ना", "जी", "भी", "ही", "तो", "नहीं"])
_NO_DIFFERENCE = regex.compile(r"https?://\S+|www\.\S+|[^\p{L}\p{M}]+")


@dataclass(frozen=True)
class Vocabulary:
    """Counts of the different lines that have each word, commonest first, for words in at least MIN_LINES."""

    hindi: dict[str, int]  # with phrases that people type as one word, such as कर दो
    informal_hindi: dict[str, int]
    english: dict[str, int]
    hinglish: dict[str, int]
    other: dict[str, int]
    dictionary: list[str]  # the English words that edited text uses

    @classmethod
    def count(cls, sources: Sources) -> "Vocabulary":
        hiencs = hold_out(read_treebank(sources, "hiencs"))[0]
        hdtb = read_treebank(sources, "hdtb")
        hindi = _hindi_words(chain(sources.lines("text-hi"), map(_text, hdtb)))
        ewt = map(_text, read_treebank(sources, "ewt"))
        return cls(
            hindi=_with_merged_phrases(hindi, hdtb + hiencs),
            informal_hindi=_count(_hindi_words(_lines(sources, "text-hi", "tweets"))),
            english=_count_roman(chain(sources.lines("text-en"), ewt)),
            hinglish=_count_roman(chain(sources.lines("text-hinglish"), map(_text, hiencs))),
            other=_count_roman(sources.lines("text-other")),
            dictionary=list(_count_roman(_lines(sources, "text-en", "edited"))),
        )

    def english_share(self, form: str) -> float:
        """Roughly how much of a form's use in Hinglish is English, by comparison with "of"."""
        rate = 2 * self.hinglish.get("of", 0) / self.english.get("of", 1)
        return min(0.97, rate * self.english.get(form, 0) / self.hinglish.get(form, 1))


def line_key(line: str) -> str:
    """What a line shares with its copies, which differ only in case, digits, links or punctuation."""
    return _NO_DIFFERENCE.sub("", line.lower())


def different_lines(lines: Iterable[str]) -> Iterable[str]:
    return {line_key(line): line for line in lines}.values()


def _lines(sources: Sources, role: str, register: str) -> Iterator[str]:
    return (line for source in sources.of(role) if source.register == register for line in source.lines())


def _text(tree: Tree) -> str:
    return " ".join(token.form for token in tree)


def _count(lines: Iterable[Iterable[str]]) -> dict[str, int]:
    counts = Counter(chain.from_iterable(map(dict.fromkeys, lines)))
    return {word: count for word, count in counts.most_common() if count >= MIN_LINES}


def _count_roman(lines: Iterable[str]) -> dict[str, int]:
    return _count(ROMAN_WORD.findall(key_of(line)) for line in different_lines(lines))


def _hindi_words(lines: Iterable[str]) -> list[list[str]]:
    return list(map(DEVANAGARI_WORD.findall, different_lines(lines)))


def _with_merged_phrases(lines: list[list[str]], trees: list[Tree]) -> dict[str, int]:
    counts = Counter(_count(lines))
    tagged = Counter(token.norm for tree in trees for token in tree if token.upos == "AUX")
    endings = _CLITICS | {word for word, count in tagged.items() if count >= MIN_LINES}
    phrases = _count(
        (
            f"{word} {ending}"
            for word, ending in pairwise(line)
            if ending in endings and len(word) <= _LONGEST_FIRST_WORD
        )
        for line in lines
    )
    for phrase, count in list(phrases.items())[:_MERGED_PHRASES]:
        joined = phrase.replace(" ", "")
        # आपके and करके are words in their own right, but करदो is a slip for कर दो.
        if count > 8 * counts[joined]:
            counts[phrase] = max(round(count * _MERGED_SHARE), counts.pop(joined, 0), 1)
    return dict(counts.most_common())
