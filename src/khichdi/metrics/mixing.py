"""How much, and where, a post or a corpus mixes its two languages.

    corpus = Mixing()
    for doc in nlp.pipe(posts):
        post = corpus.add(doc)
        post.cmi, post.matrix_language
    corpus.to_dict()

Only words of the two languages count. Names, punctuation, mixed words, other languages and the like neither
end a span nor make a switch, and no span or switch runs from one post into the next.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from math import sqrt
from typing import Any

from khichdi.doc import Doc, Token
from khichdi.languages import OTHER, PAIR, UNIVERSAL, language_of
from khichdi.metrics.crossings import Crossings

RATIO_BINS = 10
_RETWEET = ("RT", "rt")


def language_tags(tokens: Iterable[Token]) -> list[str | None]:
    """The tokens' tags, but that the mark of a retweet is in no language, whatever a treebank calls it."""
    return [UNIVERSAL if token.form in _RETWEET and token.lang == "en" else token.lang for token in tokens]


def mixing_ratio(doc: Doc, languages: tuple[str, str] = PAIR) -> float | None:
    """Hindi's share of the Hindi and English words (Bhat et al. 2017); None where there are neither."""
    return PostMixing.of(doc, languages).mixing_ratio


def minority_share(doc: Doc, languages: tuple[str, str] = PAIR) -> float:
    """The rarer language's share, from 0 to 0.5. A mix of 30:70 gives exactly 0.3 either way round.

    It is 0 for a post in another language, whose few words with these tags are loans or mistakes.
    """
    tags = language_tags(doc.tokens)
    if languages == PAIR and language_of(tags) == OTHER:
        return 0.0
    counts = list(map(tags.count, languages))
    return _share(min(counts), sum(counts)) or 0.0


def switch_points(tags: Sequence[str | None], languages: tuple[str, str] = PAIR) -> list[int]:
    """The indices of the words whose language differs from that of the last word that had one."""
    words = [index for index, tag in enumerate(tags) if tag in languages]
    return [index for before, index in pairwise(words) if tags[index] != tags[before]]


def _share(part: float, whole: float) -> float | None:
    return part / whole if whole else None


@dataclass(slots=True)
class _Measures:
    """The measures that a post and a corpus work out in the same way. An undefined one is None."""

    languages: tuple[str, str] = PAIR
    tags: Counter[str | None] = field(default_factory=Counter)
    spans: Counter[tuple[str, int]] = field(default_factory=Counter)
    """How many unbroken runs there are of each (language, length)."""
    switches: int = 0
    word_pairs: int = 0
    """The places where a switch could be: pairs of neighbouring words within a post."""

    @property
    def words(self) -> tuple[int, int]:
        return self.tags[self.languages[0]], self.tags[self.languages[1]]

    @property
    def matrix_language(self) -> str | None:
        """The language with more words (Bhat et al. 2017); None on a tie."""
        first, second = self.words
        return None if first == second else self.languages[second > first]

    @property
    def m_index(self) -> float | None:
        """(1 - Σp²) / Σp² over the two languages' shares p: 0 for one language, 1 for an even mix."""
        first, second = self.words
        return _share(2 * first * second, first**2 + second**2)

    @property
    def i_index(self) -> float | None:
        """The share of neighbouring words that differ in language."""
        return _share(self.switches, self.word_pairs)

    @property
    def burstiness(self) -> float | None:
        """(σ - μ) / (σ + μ) over span lengths: -1 for spans of one length, and above 0 for bursts."""
        count = self.spans.total()
        if count < 2:
            return None
        total = sum(self.words)
        squares = sum(length**2 * times for (_, length), times in self.spans.items())
        # Both μ and σ are scaled by `count`, which keeps the variance an exact integer.
        deviation = sqrt(count * squares - total**2)
        return (deviation - total) / (deviation + total)

    @property
    def span_lengths(self) -> dict[str, dict[int, int]]:
        """For each language, how many spans there are of each length."""
        lengths: dict[str, dict[int, int]] = {language: {} for language in self.languages}
        for (language, length), times in sorted(self.spans.items()):
            lengths[language][length] = times
        return lengths

    @property
    def mean_span(self) -> float | None:
        return _share(sum(self.words), self.spans.total())

    def _shared_fields(self) -> dict[str, Any]:
        return {
            "m_index": self.m_index,
            "i_index": self.i_index,
            "burstiness": self.burstiness,
            "matrix_language": self.matrix_language,
            "tokens": self.tags.total(),
            "tags": {tag: count for tag, count in self.tags.most_common() if tag},
            "switches": self.switches,
            "mean_span": self.mean_span,
            "span_lengths": self.span_lengths,
        }


@dataclass(slots=True)
class PostMixing(_Measures):
    """The measures of one post."""

    switch_tokens: list[Token] = field(default_factory=list)
    """The first word after each switch."""

    @classmethod
    def of(cls, doc: Doc, languages: tuple[str, str] = PAIR) -> "PostMixing":
        tokens = doc.tokens
        tags = language_tags(tokens)
        words = [tag for tag in tags if tag is not None and tag in languages]
        switches = [tokens[index] for index in switch_points(tags, languages)]
        spans = Counter([(language, len(list(run))) for language, run in groupby(words)])
        return cls(languages, Counter(tags), spans, len(switches), max(len(words) - 1, 0), switches)

    @property
    def mixing_ratio(self) -> float | None:
        first, second = self.words
        return _share(first, first + second)

    @property
    def cmi(self) -> float:
        """The Code-Mixing Index: the percentage of words outside the matrix language, 0 with no words."""
        words = self.words
        return _share(100 * min(words), sum(words)) or 0.0

    def to_dict(self) -> dict[str, Any]:
        return {
            "mixing_ratio": self.mixing_ratio,
            "cmi": self.cmi,
            **self._shared_fields(),
            "switch_points": [
                {"form": token.form, "start": token.start, "lang": token.lang}
                | {"upos": token.upos, "deprel": token.deprel}
                for token in self.switch_tokens
            ],
        }


@dataclass(slots=True)
class Mixing(_Measures):
    """The measures of a corpus. It keeps counts alone, so its size does not grow with the corpus."""

    posts: int = 0
    mixed_posts: int = 0
    matrix_languages: Counter[str | None] = field(default_factory=Counter)
    ratio_histogram: list[int] = field(default_factory=lambda: [0] * RATIO_BINS)
    """Posts by mixing ratio, in bins of equal width. The last bin includes 1."""
    _ratio_sum: float = 0.0
    _cmi_sum: float = 0.0
    _labels: Counter[tuple[str | None, str | None]] = field(default_factory=Counter)
    _switch_labels: Counter[tuple[str | None, str | None]] = field(default_factory=Counter)
    _token_labels: Counter[tuple[str | None, str | None]] = field(default_factory=Counter)
    _crossings: Crossings = field(default_factory=Crossings)

    @classmethod
    def of(cls, docs: Iterable[Doc], languages: tuple[str, str] = PAIR) -> "Mixing":
        corpus = cls(languages)
        for doc in docs:
            corpus.add(doc)
        return corpus

    def add(self, doc: Doc) -> PostMixing:
        """Count one more post, and return its own measures."""
        post = PostMixing.of(doc, self.languages)
        first, second = post.words
        self.posts += 1
        self.mixed_posts += post.switches > 0
        self.tags.update(post.tags)
        self.spans.update(post.spans)
        self.switches += post.switches
        self.word_pairs += post.word_pairs
        self.matrix_languages[post.matrix_language] += 1
        self._cmi_sum += post.cmi
        if post.mixing_ratio is not None:
            self._ratio_sum += post.mixing_ratio
            self.ratio_histogram[min(RATIO_BINS * first // (first + second), RATIO_BINS - 1)] += 1
        sentences = [self._words_of(sentence.tokens) for sentence in doc.sentences]
        words = [word for sentence in sentences for word in sentence.values()]
        self._crossings.add(self.posts, words, sentences)
        self._token_labels.update([(token.upos, token.deprel) for token in doc.tokens])
        # A post's first word follows nothing, so no switch can fall on it.
        self._labels.update([(word.upos, word.deprel) for word in words[1:]])
        self._switch_labels.update([(token.upos, token.deprel) for token in post.switch_tokens])
        return post

    def _words_of(self, tokens: list[Token]) -> dict[int, Token]:
        """A sentence's words of the two languages, by their IDs."""
        tagged = enumerate(zip(tokens, language_tags(tokens), strict=True), 1)
        return {number: token for number, (token, tag) in tagged if tag in self.languages}

    @property
    def mixing_ratio(self) -> float | None:
        """The mean over the posts that have one: equation 2 of Bhat et al. 2017."""
        return _share(self._ratio_sum, sum(self.ratio_histogram))

    @property
    def cmi(self) -> float | None:
        """The mean over all posts."""
        return _share(self._cmi_sum, self.posts)

    @property
    def cmi_mixed(self) -> float | None:
        """The mean over the posts that have both languages."""
        return _share(self._cmi_sum, self.mixed_posts)

    @property
    def switches_by_upos(self) -> dict[str, dict[str, float]]:
        """For each tag: the `switches` that fall on it, the `words` they could fall on, and the `rate`."""
        return self._switches_by(0)

    @property
    def switches_by_deprel(self) -> dict[str, dict[str, float]]:
        """As `switches_by_upos`, for the relation of the word to its head."""
        return self._switches_by(1)

    @property
    def switches_by_direction(self) -> list[dict[str, Any]]:
        """For each language: the `switches` from it, its `words` that another word follows, and examples."""
        return self._crossings.switches(self.languages)

    @property
    def arcs_across_languages(self) -> dict[str, dict[str, Any]]:
        """For each relation: the `arcs` between words, how many of them are `across`, and examples."""
        return self._crossings.arcs(self.languages)

    @property
    def tokens_by_upos(self) -> Counter[str | None]:
        """All tokens, also those that no switch can fall on."""
        return self._tokens_by(0)

    @property
    def tokens_by_deprel(self) -> Counter[str | None]:
        return self._tokens_by(1)

    def _tokens_by(self, column: int) -> Counter[str | None]:
        tokens: Counter[str | None] = Counter()
        for labels, count in self._token_labels.items():
            tokens[labels[column]] += count
        return tokens

    def _switches_by(self, column: int) -> dict[str, dict[str, float]]:
        words: Counter[str] = Counter()
        switches: Counter[str] = Counter()
        for labels, count in self._labels.items():
            if label := labels[column]:
                words[label] += count
                switches[label] += self._switch_labels[labels]
        return {
            label: {
                "switches": switches[label],
                "words": words[label],
                "rate": switches[label] / words[label],
            }
            for label in sorted(words, key=lambda label: (-switches[label], label))
        }

    def to_dict(self) -> dict[str, Any]:
        return {
            "languages": list(self.languages),
            "posts": self.posts,
            "mixed_posts": self.mixed_posts,
            "mixing_ratio": self.mixing_ratio,
            "cmi": self.cmi,
            "cmi_mixed": self.cmi_mixed,
            **self._shared_fields(),
            "posts_by_matrix_language": {
                language or "neither": self.matrix_languages[language] for language in (*self.languages, None)
            },
            "ratio_histogram": list(self.ratio_histogram),
            "switches_by_direction": self.switches_by_direction,
            "arcs_across_languages": self.arcs_across_languages,
            "switches_by_upos": self.switches_by_upos,
            "switches_by_deprel": self.switches_by_deprel,
        }
