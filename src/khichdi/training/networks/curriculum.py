"""The corpora that the shipped models learn from: labelled ones, and ones for the teacher to label."""

from bisect import bisect
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np

from khichdi.doc import Token
from khichdi.languages import TAGS
from khichdi.normalize.candidates import Candidates
from khichdi.text.scripts import canonical, is_universal
from khichdi.text.segment import split
from khichdi.training.data.sources import Source, Sources
from khichdi.training.data.treebanks import Tree, hold_out, read_treebank
from khichdi.training.data.vocabulary import Vocabulary
from khichdi.training.loop import Effort
from khichdi.training.networks.batches import Batches, Respeller, Sample, Shares
from khichdi.training.networks.encoded import Corpus, Numbering, Respellings, Strings
from khichdi.training.networks.synthetic import Typist, decorated, spliced, to_hinglish, translations
from khichdi.training.spelling.word_pairs import lexnorm_sentences

LABELS = {
    "lang": list(TAGS),
    "upos": "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X".split(),
    "deprel": (
        "acl acl:relcl advcl advmod amod appos aux case cc ccomp compound conj cop csubj dep det discourse "
        "expl fixed flat iobj list mark nmod nsubj nummod obj obl orphan parataxis punct vocative xcomp"
    ).split(),
}


class Part(NamedTuple):
    """A corpus's conventions, and the share of its Hindi words that each batch respells."""

    style: str
    respelled: float
    guessed_norms: bool = False
    has_no_hindi: bool = False


PARTS = {
    "hiencs": Part("hiencs", 0.25),
    "hiencs-decorated": Part("hiencs", 0.25),
    "hdtb": Part("hdtb", 0.0),
    "hdtb-hinglish": Part("hdtb", 0.5),
    "ewt": Part("ewt", 0.03),
    "tweebank": Part("tweebank", 0.1),
    # LexNorm's tweets have no tags, but they show slang and other languages that are not Hindi.
    "lexnorm": Part("tweebank", 0.1, has_no_hindi=True),
    "hindi-as-hinglish": Part("hiencs", 0.5),
    "taught": Part("hiencs", 0.3, guessed_norms=True),
}
CHECKS = ("hiencs-dev", "hiencs-held-out")

_LONGEST_UNLABELLED = 40
_SPOKEN = frozenset("मैं मुझे मेरा मेरी मेरे मैंने तुम तुम्हें तुमने तू तेरा तेरी आप हम क्या क्यों यार हूँ हूं मत".split())
_RESPELLED_WORDS = 12_000
_RESPELLINGS = 12


def curriculum(
    batches: Batches, respeller: Respeller, effort: Effort, phases: Mapping[float, Shares]
) -> Callable[[int], Sample]:
    """Each step's respelled batch: `phases` has the parts' shares from each fraction of the run on."""
    rates = batches.per_corpus({name: part.respelled for name, part in PARTS.items()})
    guessed = batches.per_corpus({name: part.guessed_norms for name, part in PARTS.items()}).bool()
    mixtures = [batches.mixture(shares, effort.batch) for shares in phases.values()]
    return lambda step: respeller(
        next(mixtures[bisect(list(phases), step / effort.steps) - 1]), rates, guessed
    )


def write_corpora(
    sources: Sources, vocabulary: Vocabulary, candidates: Candidates, tokens: int, folder: Path
) -> None:
    """Write each part, and the strings that they share. `tokens` sizes the parts that have text to spare."""
    random = Random(0)
    numbering = Numbering()
    typist = Typist(candidates, vocabulary, random)

    def write(name: str, trees: Iterable[Tree], guess: str = "univ") -> None:
        Corpus.of(trees, numbering, LABELS, guess).save(folder / f"{name}.npz")

    hiencs, held_out = hold_out(read_treebank(sources, "hiencs"))
    hdtb, ewt = read_treebank(sources, "hdtb"), read_treebank(sources, "ewt")
    standard = {word for word in vocabulary.dictionary if len(word) > 1}
    ewt = [[w._replace(norm=w.form) if w.form.lower() in standard else w for w in tree] for tree in ewt]
    english_for = translations(sources, hdtb, vocabulary)
    write("hiencs", hiencs)
    write("hiencs-decorated", (decorated(tree, random) for tree in hiencs * 3))
    write("hiencs-held-out", held_out)
    write("hiencs-dev", read_treebank(sources, "hiencs", "dev"))
    write("hdtb", hdtb)
    # Short sentences are the most like chat.
    short = [tree for tree in hdtb if len(tree) <= 16]
    write("hdtb-hinglish", (to_hinglish(tree, typist, english_for, random) for tree in hdtb + 3 * short))
    write("ewt", ewt)
    write("tweebank", read_treebank(sources, "tweebank"))
    write("lexnorm", lexnorm_sentences(sources), "en")

    def sentences(role: str, count: float, *registers: str) -> list[list[str]]:
        chosen = [source for source in sources.of(role) if not registers or source.register in registers]
        return list(_first_tokens(_shuffled_sentences(chosen, random), int(count * tokens)))

    # These have norms and no other label: they teach the choice of a spelling in context.
    hindi = sentences("text-hi", 0.6, "plain", "tweets")
    hindi += (s for s in sentences("text-hi", 3, "stripped") if 3 < len(s) < 22 and not _SPOKEN.isdisjoint(s))
    write(
        "hindi-as-hinglish", (to_hinglish(_unlabelled(s), typist, english_for, random) for s in hindi), "en"
    )

    hinglish, tweets = sentences("text-hinglish", 3), sentences("text-en", 0.5, "tweets")
    clauses = _clauses(tweets) * 2 + _clauses(sentences("text-en", 0.3, "plain")), _clauses(hinglish)
    # The teacher is slow, so it gets the sentences that mix most first.
    hinglish.sort(key=lambda forms: random.random() / (1 + 9 * _is_well_mixed(forms, vocabulary)))
    pools = (hinglish, spliced(*clauses, random) if all(clauses) else (), tweets, hindi)
    taught = [
        sentence
        for pool, share in zip(pools, (0.74, 0.19, 0.06, 0.01), strict=True)
        for sentence in _first_tokens(pool, int(1.4 * share * tokens))
    ]
    random.shuffle(taught)
    write("taught", map(_unlabelled, taught))

    words = [
        word
        for counts in (vocabulary.hindi, vocabulary.dictionary)
        for word in list(counts)[:_RESPELLED_WORDS]
    ]
    forms = [[numbering[typist(word)] for _ in range(_RESPELLINGS)] for word in words]
    Respellings(np.array([numbering[word] for word in words]), np.array(forms, np.int32)).save(
        folder / "respellings.npz"
    )
    Strings.of(numbering, candidates).save(folder / "strings.npz")


def _shuffled_sentences(sources: list[Source], random: Random) -> Iterator[list[str]]:
    lines = [line for source in sources for line in source.lines()]
    random.shuffle(lines)
    for line in lines:
        found = split(canonical(line))
        # Users with their own tokens often give a whole post as one sentence.
        if random.random() < 0.15:
            found = [[form for sentence in found for form in sentence]]
        yield from (sentence for sentence in found if 0 < len(sentence) <= _LONGEST_UNLABELLED)


def _first_tokens(sentences: Iterable[list[str]], count: int) -> Iterator[list[str]]:
    for sentence in sentences:
        if count <= 0:
            break
        count -= len(sentence)
        yield sentence


def _is_well_mixed(forms: list[str], vocabulary: Vocabulary) -> bool:
    keys = [form.lower() for form in forms if form.isalpha()]
    english = sum(vocabulary.english_share(key) > 0.3 for key in keys)
    return 5 < len(keys) < 26 and 0.2 < english / len(keys) < 0.8


def _clauses(sentences: list[list[str]]) -> list[list[str]]:
    """Short sentences, without their mentions, hashtags and links."""
    bare = (
        [form for form in s if not (len(form) > 4 and is_universal(form))] for s in sentences if len(s) < 15
    )
    return [sentence for sentence in bare if 2 < len(sentence) < 13]


def _unlabelled(forms: list[str]) -> Tree:
    return [Token(form) for form in forms]
