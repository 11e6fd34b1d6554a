"""The corpora that the shipped models learn from: labelled ones, and ones for the teacher to label."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np

from khichdi.normalize.candidates import Candidates
from khichdi.text.scripts import canonical, is_universal
from khichdi.text.segment import split
from khichdi.training.conventions import Tree, Word, hold_out, read_treebank
from khichdi.training.corpus import Corpus, Numbering, Respellings, Strings
from khichdi.training.sources import Source, Sources
from khichdi.training.synthetic import Typist, decorated, spliced, to_hinglish, translations
from khichdi.training.vocabulary import Vocabulary
from khichdi.training.word_pairs import lexnorm_sentences

LABELS = {
    "lang": ["hi", "en", "ne", "acro", "univ"],
    "upos": ["ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM", "PART", "PRON", "PROPN", "PUNCT", "SCONJ", "SYM", "VERB", "X"],
    "deprel": ["acl", "acl:relcl", "advcl", "advmod", "amod", "appos", "aux", "case", "cc", "ccomp", "compound", "conj", "cop", "csubj", "dep", "det", "discourse", "expl", "fixed", "flat", "iobj", "list", "mark", "nmod", "nsubj", "nummod", "obj", "obl", "orphan", "parataxis", "punct", "vocative", "xcomp"],
}


class Part(NamedTuple):
    """A corpus's conventions, and the share of its Hindi words that each batch respells."""

    style: str
    respelled: float


PARTS = {
    "hiencs": Part("hiencs", 0.25),
    "hiencs-decorated": Part("hiencs", 0.25),
    "hdtb": Part("hdtb", 0.0),
    "hdtb-hinglish": Part("hdtb", 0.5),
    "ewt": Part("ewt", 0.03),
    "tweebank": Part("tweebank", 0.1),
    "lexnorm": Part("tweebank", 0.1),
    "hinglish": Part("hiencs", 0.2),
    "spliced": Part("hiencs", 0.25),
    "hindi-as-hinglish": Part("hiencs", 0.5),
    "hindi": Part("hdtb", 0.0),
    "english": Part("ewt", 0.03),
    "english-tweets": Part("tweebank", 0.15),
}
CHECKS = ("hiencs-dev", "hiencs-held-out")

_LONGEST_UNLABELLED = 60
_SPOKEN = frozenset(["मैं", "मुझे", "मेरा", "मेरी", "मेरे", "मैंने", "तुम", "तुम्हें", "तुमने", "तू", "तेरा", "तेरी", "आप", "हम", "क्या", "क्यों", "यार", "हूँ", "हूं", "मत"])
_RESPELLED_WORDS = 12_000
_RESPELLINGS = 12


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
    for word in (word for tree in ewt for word in tree if word.form.lower() in standard):
        word.norm = word.form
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

    hinglish, tweets = sentences("text-hinglish", 3), sentences("text-en", 1.1, "tweets")
    english = sentences("text-en", 1.5, "plain", "edited")
    write("hinglish", map(_unlabelled, hinglish))
    write("english", map(_unlabelled, english), "en")
    write("english-tweets", map(_unlabelled, tweets), "en")
    write("hindi", map(_unlabelled, sentences("text-hi", 1.1, "plain", "edited")), "hi")

    hindi = sentences("text-hi", 1.0, "plain", "tweets")
    hindi += (s for s in sentences("text-hi", 5, "stripped") if 3 < len(s) < 22 and not _SPOKEN.isdisjoint(s))
    romanised = [to_hinglish(_unlabelled(forms), typist, english_for, random) for forms in hindi]
    write("hindi-as-hinglish", romanised, "en")

    clauses = _clauses(tweets) * 2 + _clauses(english), _clauses(hinglish)
    splices = spliced(*clauses, random) if all(clauses) else ()
    write("spliced", map(_unlabelled, _first_tokens(splices, int(1.8 * tokens))))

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


def _clauses(sentences: list[list[str]]) -> list[list[str]]:
    """Short sentences, without their mentions, hashtags and links."""
    bare = (
        [form for form in s if not (len(form) > 4 and is_universal(form))] for s in sentences if len(s) < 15
    )
    return [sentence for sentence in bare if 2 < len(sentence) < 13]


def _unlabelled(forms: list[str]) -> Tree:
    return [Word(form) for form in forms]
