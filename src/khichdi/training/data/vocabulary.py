"""Which words exist, how common they are, and which are variants of one another."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, pairwise

import regex

from khichdi.normalize.candidates import key_of
from khichdi.training.data.sources import MIN_LINES, Sources
from khichdi.training.data.treebanks import Tree, hold_out, read_treebank

DEVANAGARI_WORD = regex.compile(r"[अ-ह][ँ-्]*")
ROMAN_WORD = regex.compile(r"(?<![@#\w/])(?:n't|[a-z0-9]*[a-z][a-z0-9]*(?:'[a-z]+)?)(?![\w/])")

_MERGED_PHRASES = 4000
# The share of a phrase's uses that are typed as one word.
_MERGED_SHARE = 0.03
_POSTPOSITIONS = frozenset(["का", "की", "के", "को", "से", "में", "पे", "ने"])
_VARIANT_RULES = [
    (regex.compile(pattern), replacement)
    for pattern, replacement in [
        (r"़", ""),
        (r"ँ|[ङञणनम]्(?=[क-घच-झट-ढत-धप-भ])", "ं"),
        (r"(?<=.)(?<!्)यी", "ई"),
        (r"(?<=.)(?<!्)ये", "ए"),
    ]
]
# Variants that no rule relates, and the usual ways to misspell a very common word.
_VARIANTS = dict(pair.split(":") for pair in "यह:ये वह:वो ना:न नही:नहीं मे:में मै:मैं हू:हूं हु:हूं क्यो:क्यों क्यूं:क्यों".split())


def spelling_class(word: str) -> str:
    """What a word shares with its variant spellings: हूँ and हूं, or गई and गयी."""
    if word.isascii():
        return word
    for pattern, replacement in _VARIANT_RULES:
        word = pattern.sub(replacement, word)
    return _VARIANTS.get(word, word)


@dataclass(frozen=True)
class Vocabulary:
    """Counts of the lines that have each word, commonest first, for words in at least MIN_LINES."""

    hindi: dict[str, int]  # with phrases that people type as one word, such as कर दो
    english: dict[str, int]
    hinglish: dict[str, int]
    dictionary: list[str]  # the English words that edited text uses

    @classmethod
    def count(cls, sources: Sources) -> "Vocabulary":
        hiencs = hold_out(read_treebank(sources, "hiencs"))[0]
        hdtb = read_treebank(sources, "hdtb")
        hindi = [DEVANAGARI_WORD.findall(line) for line in chain(sources.lines("text-hi"), map(_text, hdtb))]
        ewt = [_text(tree) for tree in read_treebank(sources, "ewt")]
        edited = (source.lines() for source in sources.of("text-en") if source.register == "edited")
        return cls(
            hindi=_with_merged_phrases(hindi, hdtb + hiencs),
            english=_count_roman(chain(sources.lines("text-en"), ewt)),
            hinglish=_count_roman(chain(sources.lines("text-hinglish"), map(_text, hiencs))),
            dictionary=list(_count_roman(chain(*edited))),
        )

    def english_share(self, form: str) -> float:
        """Roughly how much of a form's use in Hinglish is English, by comparison with "of"."""
        rate = 2 * self.hinglish.get("of", 0) / self.english.get("of", 1)
        return min(0.97, rate * self.english.get(form, 0) / self.hinglish.get(form, 1))


def _text(tree: Tree) -> str:
    return " ".join(word.form for word in tree)


def _count(lines: Iterable[Iterable[str]]) -> dict[str, int]:
    counts = Counter(chain.from_iterable(map(dict.fromkeys, lines)))
    return {word: count for word, count in counts.most_common() if count >= MIN_LINES}


def _count_roman(lines: Iterable[str]) -> dict[str, int]:
    return _count(ROMAN_WORD.findall(key_of(line)) for line in lines)


def _with_merged_phrases(lines: list[list[str]], trees: list[Tree]) -> dict[str, int]:
    counts = Counter(_count(lines))
    tagged = Counter(word.norm for tree in trees for word in tree if word.upos == "AUX")
    endings = _POSTPOSITIONS | {word for word, count in tagged.items() if count >= MIN_LINES}
    phrases = _count(
        (f"{first} {second}" for first, second in pairwise(line) if second in endings and len(first) <= 4)
        for line in lines
    )
    for phrase, count in list(phrases.items())[:_MERGED_PHRASES]:
        joined = phrase.replace(" ", "")
        # आपके and करके are words in their own right, but करदो is a slip for कर दो.
        if count > 8 * counts[joined]:
            counts[phrase] = max(round(count * _MERGED_SHARE), counts.pop(joined, 0), 1)
    return dict(counts.most_common())
