"""Choosing the text that has no labels."""

from collections.abc import Iterable, Iterator
from random import Random

from khichdi.text.scripts import canonical, is_universal
from khichdi.text.segment import segment, split
from khichdi.training.data.sources import Source, Sources
from khichdi.training.data.vocabulary import Vocabulary, different_lines
from khichdi.training.networks.synthetic import spliced

_LONGEST_POST = 48
_CLAUSE_LENGTHS = range(3, 13)
_SPOKEN = frozenset("मैं मुझे मेरा मेरी मेरे मैंने तुम तुम्हें तुमने तू तेरा तेरी आप हम क्या क्यों यार हूँ हूं मत".split())
# How much likelier a well-mixed post is to be chosen, and how many spliced sentences there are for each post.
_MIXED_WEIGHT, _SPLICED_SHARE = 4, 0.17


def shuffled_posts(sources: list[Source], random: Random, *registers: str) -> Iterator[list[str]]:
    """The tokens of each line, or of each sentence of a long line."""
    chosen = [source for source in sources if not registers or source.register in registers]
    lines = list(different_lines(line for source in chosen for line in source.lines()))
    random.shuffle(lines)
    for line in map(canonical, lines):
        forms = segment(line).forms
        parts = [forms] if len(forms) <= _LONGEST_POST else split(line)
        yield from (part for part in parts if 0 < len(part) <= _LONGEST_POST)


def first_tokens(posts: Iterable[list[str]], count: int) -> Iterator[list[str]]:
    for post in posts:
        if count <= 0:
            break
        count -= len(post)
        yield post


def spoken_hindi(sources: Sources, random: Random, tokens: int) -> Iterator[list[str]]:
    """Informal text first, then some that is edited, and dialogue from fiction."""
    texts = sources.of("text-hi")
    yield from first_tokens(shuffled_posts(texts, random, "plain", "tweets"), tokens * 6 // 10)
    yield from first_tokens(shuffled_posts(texts, random, "edited"), tokens // 10)
    fiction = shuffled_posts(texts, random, "stripped")
    yield from first_tokens((forms for forms in fiction if not _SPOKEN.isdisjoint(forms)), tokens * 3 // 10)


def text_for_teacher(sources: Sources, vocabulary: Vocabulary, tokens: int) -> list[list[str]]:
    """The teacher is slow, so it gets the posts that mix most first."""
    random = Random(0)
    posts = list(shuffled_posts(sources.of("text-hinglish"), random, "plain", "tweets"))
    posts.sort(
        key=lambda forms: random.expovariate(_MIXED_WEIGHT if _is_well_mixed(forms, vocabulary) else 1)
    )
    english = first_tokens(shuffled_posts(sources.of("text-en"), random), tokens // 2)
    clauses = _clauses(english), _clauses(posts)
    joined = spliced(*clauses, random)
    text = []
    for post in posts:
        text.append(post)
        if all(clauses) and random.random() < _SPLICED_SHARE:
            text.append(next(joined))
    return list(first_tokens(text, tokens))


def _is_well_mixed(forms: list[str], vocabulary: Vocabulary) -> bool:
    keys = [form.lower() for form in forms if form.isalpha()]
    english = sum(vocabulary.english_share(key) > 0.3 for key in keys)
    return len(keys) > 3 and 0.25 < english / len(keys) < 0.8


def _clauses(posts: Iterable[list[str]]) -> list[list[str]]:
    """Short posts, without their mentions, hashtags and links."""
    bare = ([form for form in post if not (len(form) > 4 and is_universal(form))] for post in posts)
    return [post for post in bare if len(post) in _CLAUSE_LENGTHS]
