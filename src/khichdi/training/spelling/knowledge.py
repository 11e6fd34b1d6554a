"""All that the lists and the labelled text say of forms, with one spelling for each word."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache

from khichdi.doc import Token
from khichdi.languages import HINDI, MIXED, PAIR
from khichdi.normalize.keys import key_of
from khichdi.normalize.variants import fold
from khichdi.text.scripts import has_devanagari
from khichdi.training.data.posts import Post
from khichdi.training.data.sources import Sources
from khichdi.training.data.treebanks import hold_out, read_treebank
from khichdi.training.data.vocabulary import DEVANAGARI_WORD, Vocabulary
from khichdi.training.data.word_lists import (
    AS_IT_STANDS,
    CORRECTIONS,
    ENTITY_MARKS,
    MIXED_MARK,
    NOT_UNDERSTOOD,
    Listed,
    WordList,
    corpus_forms,
    own_forms,
)
from khichdi.training.spelling.word_pairs import lexnorm_sentences, listed_pairs

# The reading that leaves a form as it is.
KEPT = AS_IT_STANDS
Counts = defaultdict[str, Counter[str]]

# Readers accept these as variants, but they can tell words apart: राज and राज़, हाल and हॉल, न and ना.
_DISTINCTIVE = re.compile("ज़|[ॉऑ]|^(?:यह|वह|ना)$")
_GLIDE = re.compile("(?<=[^् ])य[ेी]")
_INFORMAL_WEIGHT = 3
# A list of word frequencies counts as a corpus of this many words.
_WORD_LIST_SIZE = 2_000_000


class Knowledge:
    """A reading is KEPT, or a word in the spelling that `standard` gives it."""

    def __init__(self, sources: Sources, vocabulary: Vocabulary, posts: Sequence[Post]) -> None:
        self.vocabulary = vocabulary
        self.corpus_lists, self.form_counts = corpus_forms(sources)
        self.own_lists = own_forms()
        self.corrections = own_forms(CORRECTIONS)
        tokens = [token for post in posts for token in post.tokens if token.norm]
        spelled_counts = _hindi_counts(sources, vocabulary)
        self._variants = _variants(self._listed_hindi(tokens), spelled_counts)
        self.standard = cache(self._standard)
        self.hindi: Counter[str] = Counter()
        for word, count in spelled_counts.items():
            self.hindi[self.standard(word)] += count
        self.labelled = self.count(tokens)
        self.entities: Counts = defaultdict(Counter)
        for token in tokens:
            self.entities[key_of(token.form)][(token.entity or "")[2:]] += 1
        self.mixed_words = {self.standard(t.norm) for t in tokens if t.norm and t.lang == MIXED}
        self.mixed_words |= {self.standard(r.text) for r in self._all_listed() if r.mark == MIXED_MARK}
        # These sources have other conventions and more slips, so their counts are kept apart.
        trees = hold_out(read_treebank(sources, "hiencs"))[0]
        self.treebank_words = [token for tree in trees for token in tree if token.lang == HINDI.tag]
        self.attested = self.count(token for tree in trees + lexnorm_sentences(sources) for token in tree)
        self.pairs: defaultdict[str, set[str]] = defaultdict(set)
        for form, word in listed_pairs(sources):
            self.pairs[form].add(self.standard(word))

    def listed(self, form: str) -> list[Listed]:
        both = [*self.corpus_lists.get(form, ()), *self.own_lists.get(form, ())]
        return self.corrections.get(form) or list(dict.fromkeys(both))

    def readings(self, listed: Iterable[Listed]) -> list[str]:
        """A name and a word that is not understood are both kept."""
        return list(
            dict.fromkeys(
                KEPT if mark in ENTITY_MARKS or text in (KEPT, NOT_UNDERSTOOD) else self.standard(text)
                for text, mark in listed
            )
        )

    def variants(self, word: str) -> Iterable[str]:
        """The standard spellings that readers would take this one for."""
        return self._variants.get(fold(word), {}).values()

    def _standard(self, word: str) -> str:
        if not has_devanagari(word):
            return key_of(word)
        variants = self._variants.get(fold(word))
        return variants.get(_distinctive(word), next(iter(variants.values()))) if variants else word

    def count(self, tokens: Iterable[Token]) -> Counts:
        counts: Counts = defaultdict(Counter)
        for token in tokens:
            key, norm = key_of(token.form), token.norm or token.form
            changed = token.lang in (*PAIR, MIXED) and key_of(norm) != key
            counts[key][self.standard(norm) if changed else KEPT] += 1
        return counts

    def _all_listed(self) -> Iterable[Listed]:
        lists: tuple[WordList, ...] = (self.corpus_lists, self.own_lists)
        return (reading for listed in lists for readings in listed.values() for reading in readings)

    def _listed_hindi(self, tokens: Iterable[Token]) -> Counter[str]:
        """Votes for spellings: one from each form that a labeller gave it to."""
        votes = Counter(text for text, mark in self._all_listed() if mark not in ENTITY_MARKS)
        votes.update(norm for _, norm in {(key_of(token.form), token.norm or "") for token in tokens})
        return Counter({word: count for word, count in votes.items() if has_devanagari(word)})


def _hindi_counts(sources: Sources, vocabulary: Vocabulary) -> Counter[str]:
    counts = Counter(vocabulary.hindi)
    counts.update({word: _INFORMAL_WEIGHT * count for word, count in vocabulary.informal_hindi.items()})
    for source in sources.of("hi-words"):
        listed = {word: float(count) for word, count in source.rows() if DEVANAGARI_WORD.fullmatch(word)}
        scale = _WORD_LIST_SIZE / sum(listed.values())
        counts.update({word: int(count * scale) + 1 for word, count in listed.items()})
    paradigms = (word for row in sources.rows("unimorph") for word in DEVANAGARI_WORD.findall(row[0]))
    counts.update(sorted(set(paradigms)))
    return counts


def _distinctive(word: str) -> tuple[str, ...]:
    return tuple(_DISTINCTIVE.findall(word))


def _variants(votes: Counter[str], counts: Counter[str]) -> dict[str, dict[tuple[str, ...], str]]:
    """For each set of variants, the spelling of each word in it, the usual one first."""
    variants: dict[str, dict[tuple[str, ...], str]] = {}
    for word, _ in votes.most_common():
        variants.setdefault(fold(word), {}).setdefault(_distinctive(word), word)
    for word in sorted(counts, key=lambda word: (bool(_GLIDE.search(word)), -counts[word])):
        variants.setdefault(fold(word), {_distinctive(word): word})
    return variants
