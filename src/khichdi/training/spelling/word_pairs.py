"""Pairs of a typed form and its standard spelling: attested ones, and synthetic ones for the spellers."""

import ast
from collections import Counter, defaultdict
from collections.abc import Iterator
from difflib import SequenceMatcher
from random import Random

import regex

from khichdi.doc import Token
from khichdi.normalize.keys import collapsed, consonants, key_of
from khichdi.normalize.ranking import is_respelling
from khichdi.normalize.speller import OUTPUTS, can_spell
from khichdi.training.data.noise import add_noise, romanise
from khichdi.training.data.sources import Sources
from khichdi.training.data.treebanks import Tree, hold_out, read_treebank
from khichdi.training.data.vocabulary import DEVANAGARI_WORD, Vocabulary

Pair = tuple[str, str]
Attested = defaultdict[str, Counter[str]]

_SOFT_C = regex.compile("c(?=[eiy])")
# English spelling is looser than Hinglish.
_LOOSE_SOUNDS = str.maketrans("czj", "ksg", "wv")


def listed_pairs(sources: Sources, split: str = "train") -> list[Pair]:
    """Roman and Devanagari spellings from the word lists."""
    pairs = [(row[0], row[1]) for row in sources.rows("word-pairs", split)]
    # The lists have some translations and misaligned rows. Only training may leave them out.
    return [
        pair for pair in pairs if split != "train" or SequenceMatcher(None, *_sounds(*pair)).ratio() >= 0.5
    ]


def lexicon_transliterations(sources: Sources) -> list[Pair]:
    """The bilingual lexicon's names and loanwords: entries whose two sides have much the same consonants."""
    pairs = []
    for english, hindi, _ in sources.rows("lexicon-en-hi"):
        if len(english) > 3 and DEVANAGARI_WORD.fullmatch(hindi):
            ours, theirs = _sounds(english, hindi)
            # A different ending is usually an English suffix that the Hindi lacks.
            if (
                len(ours) > 1
                and ours[-1] == theirs[-1:]
                and SequenceMatcher(None, ours, theirs).ratio() > 0.85
            ):
                pairs.append((english, hindi))
    return pairs


def _sounds(roman: str, devanagari: str) -> tuple[str, str]:
    return _loose_consonants(roman), _loose_consonants(romanise(devanagari, Random(0)))


def _loose_consonants(word: str) -> str:
    word = _SOFT_C.sub("s", word.replace("ph", "f").replace("tion", "sn").replace("x", "ks"))
    return consonants(word.translate(_LOOSE_SOUNDS))


def lexnorm_sentences(sources: Sources) -> list[Tree]:
    """English tweets with norms. A repaired word is English; the other words' tags are unknown."""
    sentences = []
    for block in sources.blocks("lexnorm"):
        words = []
        for form, norm in block:
            key = key_of(form)
            # LexNorm also turns British spellings into American ones, and a slur into a harsher one.
            if norm in (key, "<merged>", "") or is_respelling(key, norm) or norm.startswith("nigg"):
                words.append(Token(form, norm=form))
            else:
                words.append(Token(form, lang="en", norm=norm))
        sentences.append(words)
    return sentences


def attested_norms(sources: Sources, language: str) -> Attested:
    """How often each lower-case form had each norm in running text."""
    trees = hold_out(read_treebank(sources, "hiencs"))[0]
    words = [word for tree in trees for word in tree if word.lang == language]
    if language == "en":
        words += [word for tree in lexnorm_sentences(sources) for word in tree]
    attested: Attested = defaultdict(Counter)
    for word in words:
        if language == "en":
            attested[key_of(word.form)][key_of(word.norm or word.form)] += 1
        elif word.norm and not word.norm.isascii():
            attested[key_of(word.form)][word.norm] += 1
    return attested


def respelled_chat(sources: Sources, *tags: str) -> Counter[Pair]:
    """hinglishNorm's words under the given edit tags, each with its standard Roman spelling."""
    pairs: Counter[Pair] = Counter()
    for row in sources.rows("hinglishnorm"):
        if len(row) == 3:
            forms, norms, found = row[0].split(), row[1].split(), ast.literal_eval(row[2])
            if len(forms) == len(norms) == len(found):
                pairs.update((f, n) for f, n, tag in zip(forms, norms, found, strict=True) if tag in tags)
    return pairs


def speller_pairs(sources: Sources, vocabulary: Vocabulary, language: str, synthetic: int) -> list[Pair]:
    """One speller's training pairs: the real ones, repeated, and about `synthetic` made ones."""
    random = Random(0)
    attested = [
        (form, norm)
        for form, norms in attested_norms(sources, language).items()
        for norm, count in norms.items()
        for _ in range(min(count, 3))
    ]
    made = _hindi_pairs(sources, vocabulary, synthetic, random) if language == "hi" else None
    pairs = [*(made or _english_pairs(vocabulary, synthetic, random)), *attested * (1 + synthetic // 200_000)]
    return [
        (letters, word)
        for form, word in pairs
        if can_spell(letters := collapsed(form), language) and not word.strip(OUTPUTS[language])
    ]


def _by_damped_frequency(counts: dict[str, int], count: int, power: float, random: Random) -> list[str]:
    return random.choices(list(counts), [value**power for value in counts.values()], k=count)


def _hindi_pairs(sources: Sources, vocabulary: Vocabulary, count: int, random: Random) -> Iterator[Pair]:
    listed = listed_pairs(sources)
    yield from listed * max(1, count // 150_000)
    yield from lexicon_transliterations(sources)
    for form, word in random.choices(listed, k=count // 20 if listed else 0):
        yield add_noise(form, "hi", random), word
    for word in _by_damped_frequency(vocabulary.hindi, count, 0.4, random):
        form = "".join(romanise(part, random) for part in word.split())
        yield add_noise(form, "hi", random) if random.random() < 0.4 else form, word


def _english_pairs(vocabulary: Vocabulary, count: int, random: Random) -> Iterator[Pair]:
    standard = {word: vocabulary.english.get(word, 1) for word in vocabulary.dictionary}
    for word in _by_damped_frequency(standard, count * 3 // 4, 0.7, random):
        yield add_noise(word, "en", random), word
    # Rare but correct words teach the speller to leave alone what it does not recognise.
    for word in random.choices(vocabulary.dictionary, k=count // 4):
        yield word, word
