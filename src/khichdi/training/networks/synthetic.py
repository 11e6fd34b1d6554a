"""Synthetic Hinglish: romanised Hindi with English words in it, and posts spliced or decorated."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import accumulate
from random import Random

import numpy as np

from khichdi.doc import Token
from khichdi.languages import ENGLISH
from khichdi.normalize.table import ReadingTable
from khichdi.normalize.variants import fold
from khichdi.training.data.noise import romanise
from khichdi.training.data.sources import Sources
from khichdi.training.data.treebanks import Tree
from khichdi.training.data.vocabulary import DEVANAGARI_WORD, Vocabulary
from khichdi.training.spelling.typing_model import sample_forms

_SWAPPED_TAGS = ("NOUN", "ADJ")
_COMMON_FORM = 1000
_USE = 100  # what one use weighs
_MADE_SPELLINGS = 4
_TO_ASCII = str.maketrans("।०१२३४५६७८९", ".0123456789")
_ENDINGS = ["", "", "", "", "", "", ".", ".", ".", "..", "...", "!", "!!"]
_EMOJI = ["😂", "😂😂", "😍", "😭", "🙏", "😒", ":)", ":P", ":D", ":("]


class Typist:
    """Types a standard word as people do: each known form as often as in real Hinglish, or by chance."""

    def __init__(self, table: ReadingTable, vocabulary: Vocabulary, random: Random) -> None:
        self._random = random
        real: defaultdict[str, Counter[str]] = defaultdict(Counter)
        forms = [form for form in vocabulary.hinglish if form.isalpha()]
        options = table.options(forms)
        options.words[:, 0] = forms
        for form, words, priors in zip(forms, options.words.tolist(), options.priors.tolist(), strict=True):
            count = vocabulary.hinglish[form]
            for word, log_prior in zip(words, priors, strict=True):
                # An unlikely reading is real in a common form (ki for कि), and noise in a rare one.
                if log_prior > (-4 if count > _COMMON_FORM else -2):
                    real[fold(word)][form] += int(_USE * (count * math.exp(log_prior)) ** 0.85) + 1
        self._real = {word: (list(uses), list(accumulate(uses.values()))) for word, uses in real.items()}
        dictionary = table.dictionary
        numbers = np.repeat(np.arange(len(dictionary.words)), _MADE_SPELLINGS)
        made = sample_forms(dictionary.emissions, dictionary.units(numbers), np.random.default_rng(0))
        self._made = {
            fold(word): made[number * _MADE_SPELLINGS : (number + 1) * _MADE_SPELLINGS]
            for number, word in enumerate(dictionary.words)
        }
        self._fold = cache(fold)

    def __call__(self, word: str) -> str:
        key = self._fold(word)
        forms, totals = self._real.get(key, ([], [0]))
        if self._random.random() < 0.97 * totals[-1] / (totals[-1] + 2 * _USE):
            return self._random.choices(forms, cum_weights=totals)[0]
        if key in self._made:
            return self._random.choice(self._made[key]) or word
        return word if word.isascii() else romanise(word, Random(0)) or word


def translations(sources: Sources, hdtb: Iterable[Tree], vocabulary: Vocabulary) -> dict[str, list[str]]:
    """English for Hindi nouns and adjectives, where the lexicon agrees in both directions."""
    tags: defaultdict[str, Counter[str | None]] = defaultdict(Counter)
    for tree in hdtb:
        for word in tree:
            tags[word.form][word.upos] += 1
    content = {form for form, found in tags.items() if found.most_common(1)[0][0] in _SWAPPED_TAGS}
    english = set(vocabulary.dictionary[150:])
    backwards = {
        (hi, en) for en, hi, rank in sources.rows("lexicon-en-hi") if int(rank) <= 5 and hi in content
    }
    found = defaultdict(list)
    for hi, en, rank in sources.rows("lexicon-hi-en"):
        if int(rank) <= 2 and en in english and (hi, en) in backwards:
            found[hi].append(en)
    return dict(found)


def to_hinglish(tree: Tree, typist: Typist, english: dict[str, list[str]], random: Random) -> Tree:
    """A Devanagari sentence in Roman script, with some of its nouns and adjectives in English."""
    swap_rate = random.uniform(0.1, 0.9)
    words = []
    for word in tree:
        if not DEVANAGARI_WORD.match(word.form):
            form = word.form.translate(_TO_ASCII)
            words.append(word._replace(form=form, norm=form))
        elif word.lang == "ne":
            form = typist(word.form)
            words.append(word._replace(form=form.title() if random.random() < 0.6 else form, norm=None))
        elif word.upos in (*_SWAPPED_TAGS, None) and word.form in english and random.random() < swap_rate:
            form = random.choice(english[word.form])
            words.append(
                word._replace(form=form, lang=ENGLISH.tag, norm=form, feats=_english_feats(word.upos, form))
            )
        else:
            words.append(word._replace(form=typist(word.form), norm=word.form))
    last = words[-1]
    if len(words) > 1 and last.form == "." and last.head != 0 and all(w.head != len(words) for w in words):
        ending = random.choice(_ENDINGS)
        words[-1] = last._replace(form=ending, norm=ending)
        if not ending:
            words.pop()
    if random.random() < 0.5:
        words[0] = words[0]._replace(form=words[0].form[0].upper() + words[0].form[1:])
    return words


def _english_feats(upos: str | None, form: str) -> str | None:
    if upos == "NOUN":
        return (
            "Number=Plur" if form.endswith("s") and not form.endswith(("ss", "us", "is")) else "Number=Sing"
        )
    return "Degree=Pos" if upos == "ADJ" else None


def decorated(tree: Tree, random: Random) -> Tree:
    """A labelled sentence with what real posts have around theirs: mentions, emoji, hashtags and links."""
    mentions = random.choice((0, 1, 1, 1, 2, 3))
    root = mentions + next(index for index, word in enumerate(tree, 1) if word.head == 0)
    words = [Token("@user", lang="univ", upos="PROPN", head=root, deprel="vocative")] * mentions
    words += (word._replace(head=word.head and word.head + mentions) for word in tree)
    for forms, upos, deprel, rate in (
        (_EMOJI, "SYM", "discourse", 0.2),
        (["#India", "#cricket", "#Bollywood", "#MondayMotivation"], "SYM", "discourse", 0.25),
        (["http://url", "https://t.co/x7Yq2", "www.example.org"], "X", "list", 0.5),
    ):
        if random.random() < rate:
            words.append(Token(random.choice(forms), lang="univ", upos=upos, head=root, deprel=deprel))
    return words


def spliced(
    english: Sequence[list[str]], hinglish: Sequence[list[str]], random: Random
) -> Iterator[list[str]]:
    """Endless sentences that switch language between clauses, as found text seldom does and HIENCS often."""
    while True:
        first, second = random.sample([random.choice(english), random.choice(hinglish)], 2)
        if not first[-1][-1].isalnum() and random.random() < 0.85:
            first = first[:-1]
        if random.random() < 0.7:
            second = [second[0].lower(), *second[1:]]
        quote = random.choice(["'", '"', '""']) if random.random() < 0.15 else ""
        joint = quote or random.choice(
            ["", "", "", "", ",", ",", "..", "...", "and", "but", "aur", "because"]
        )
        words = [*first, joint, *second, quote, random.choice(_EMOJI) if random.random() < 0.15 else ""]
        if random.random() < 0.15:
            words = ['"', *words, '"']
        yield [word for word in words if word]
