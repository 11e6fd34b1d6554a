"""Treebanks brought to one set of conventions: those of HIENCS, as UD v2 intends them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import regex

from khichdi.doc import Doc, Sentence
from khichdi.formats.conllu import read_conllu
from khichdi.text.scripts import canonical, is_universal
from khichdi.training.data.sources import Sources


@dataclass(slots=True)
class Word:
    """A token that can be edited. Training skips a label that is None."""

    form: str
    lang: str | None = None
    norm: str | None = None
    upos: str | None = None
    head: int | None = None
    deprel: str | None = None


Tree = list[Word]
T = TypeVar("T")

_RELATIONS = {
    "nmod:poss": "nmod",
    "obl:tmod": "nmod",
    "obl:npmod": "nmod",
    "acl:relcl": "acl:relcl",
    "goeswith": "dep",
    "reparandum": "dep",
    "dislocated": "dep",
}
_HINDI_ADVERBS = frozenset(
    "अब अभी कभी जब तब तभी कब यहाँ यहां वहाँ वहां जहाँ जहां कहाँ कहां यहीं वहीं कहीं क्यों कैसे फिर इसलिए इसीलिए "
    "इधर उधर किधर".split()
)
_HINDI_QUANTIFIERS = frozenset(["ज्यादा", "ज़्यादा", "कम", "अधिक"])
_FUNCTION_RELATIONS = ("aux", "aux:pass", "cop")
_NOUNS = ("NOUN", "PROPN")
_NOMINALS = (*_NOUNS, "PRON", "NUM")
_MASKED_LINK = regex.compile(r"URL\d*")
_HDTB_PUNCTUATION = regex.compile(r"^(\p{P})(?:JOIN|\d)$")


def read_treebank(sources: Sources, role: str, split: str = "train", *, convert: bool = True) -> list[Tree]:
    """The sentences of hiencs, hdtb, ewt or tweebank, with language tags. Only hiencs train is relabelled."""
    trees = [
        tree_of(sentence)
        for source in sources.of(role, split)
        for doc in read_conllu(source.path)
        for sentence in doc.sentences
    ]
    for tree in trees:
        if role != "hiencs":
            _tag_languages(tree, "hi" if role == "hdtb" else "en")
        if convert and (role != "hiencs" or split == "train"):
            _CONVERTERS[role](tree)
    return trees


def hold_out(items: list[T]) -> tuple[list[T], list[T]]:
    """Nine tenths to train on, and a fixed tenth as a second check beside dev."""
    return [item for i, item in enumerate(items) if i % 10 != 9], items[9::10]


def tree_of(sentence: Sentence) -> Tree:
    return [
        Word(canonical(t.form), t.lang, t.norm and canonical(t.norm), t.upos, t.head, t.deprel)
        for t in sentence.tokens
    ]


def doc_of(tree: Tree) -> Doc:
    doc = Doc.from_words([[word.form for word in tree]])
    tokens = doc.sentences[0].tokens
    tokens[:] = (
        token._replace(lang=word.lang, norm=word.norm, upos=word.upos, head=word.head, deprel=word.deprel)
        for token, word in zip(tokens, tree, strict=True)
    )
    return doc


def _tag_languages(tree: Tree, language: str) -> None:
    for word in tree:
        if _MASKED_LINK.fullmatch(word.form):
            word.form = "http://url"
        word.form = _HDTB_PUNCTUATION.sub(r"\1", word.form)
        if is_universal(word.form):
            word.lang = "univ"
        elif word.upos == "PROPN":
            word.lang = "acro" if word.form.isupper() and len(word.form) <= 5 else "ne"
        else:
            word.lang = language
        # English treebanks do not say which of their spellings need repair.
        word.norm = None if word.lang == "en" else word.form


def _children(tree: Tree, index: int, *relations: str) -> list[Word]:
    return [word for word in tree if word.head == index and word.deprel in relations]


def _head(tree: Tree, word: Word) -> Word:
    """The word's head; a root stands for its own."""
    return tree[word.head - 1] if word.head else word


def _simplify_relations(tree: Tree) -> None:
    for index, word in enumerate(tree, 1):
        relation = word.deprel or "dep"
        word.deprel = _RELATIONS.get(relation, relation.partition(":")[0])
        # HIENCS keeps `obl` for case-marked modifiers of verbs.
        if word.deprel == "obl" and not (_head(tree, word).upos == "VERB" and _children(tree, index, "case")):
            word.deprel = "nmod"


def _head_names_on_first_word(tree: Tree) -> None:
    for last in range(len(tree), 1, -1):
        name = tree[last - 1]
        first = last
        while (
            first > 1
            and name.upos == "PROPN"
            and (tree[first - 2].upos, tree[first - 2].deprel) == ("PROPN", "compound")
            and first <= (tree[first - 2].head or 0) <= last
        ):
            first -= 1
        if first < last:
            head, deprel = name.head, name.deprel
            for word in tree:
                if first <= (word.head or 0) <= last:
                    word.head = first
            for word in tree[first:last]:
                word.head, word.deprel = first, "flat"
            tree[first - 1].head, tree[first - 1].deprel = head, deprel


def _convert_hiencs(tree: Tree) -> None:
    for index, word in enumerate(tree, 1):
        head = _head(tree, word)
        if word.deprel == "xcomp" and _is_full_clause(tree, index):
            word.deprel = "ccomp"
        elif (
            word.deprel == "xcomp" and word.upos == "ADJ" and head.lang == "hi" and index < (word.head or 0)
        ) or ((word.deprel, word.upos, word.head) == ("nmod", "PROPN", index + 1) and head.upos in _NOUNS):
            word.deprel = "compound"
        if word.norm in ("की", "के") and word.deprel == "mark" and index < (word.head or 0):
            word.norm = "कि"


def _is_full_clause(tree: Tree, index: int) -> bool:
    """Whether a complement has its own subject, or follows its verb as reported speech."""
    if _children(tree, index, "nsubj", "csubj", "expl"):
        return True
    word = tree[index - 1]
    if index < (word.head or 0) or any(mark.upos == "PART" for mark in _children(tree, index, "mark")):
        return False
    quoted = any(mark.form[0] in "\"'" for mark in _children(tree, index, "punct"))
    switched = word.upos == "VERB" and {word.lang, _head(tree, word).lang} == {"hi", "en"}
    return quoted or switched or bool(_children(tree, index, "cop", "aux"))


def _convert_english(tree: Tree) -> None:
    _simplify_relations(tree)
    _head_names_on_first_word(tree)
    for word in tree:
        if word.form.startswith("#") and word.upos == "X":
            word.upos = "SYM"


def _convert_hdtb(tree: Tree) -> None:
    for word in tree:
        while word.head and _head(tree, word).deprel in _FUNCTION_RELATIONS:
            word.head = _head(tree, word).head
    for index, word in enumerate(tree, 1):
        _relabel_hindi_word(tree, index, word)
        if word.upos == "VERB" or _children(tree, index, "cop"):
            _relabel_hindi_clause(tree, index, word)
    _simplify_relations(tree)
    _head_names_on_first_word(tree)


def _relabel_hindi_word(tree: Tree, index: int, word: Word) -> None:
    if word.deprel == "dep":
        word.deprel = "advmod"
    elif word.deprel == "mark":
        word.upos = "SCONJ"
    elif word.deprel == "case":
        word.upos = "ADP"
    elif word.form in _HINDI_ADVERBS:
        word.upos = "ADV"
    elif word.form in _HINDI_QUANTIFIERS and word.deprel != "advmod":
        word.upos = "ADJ"
        word.deprel = "amod" if word.deprel == "det" else word.deprel
    elif word.deprel == "det":
        word.upos = "DET"
    if word.upos == "ADV" and word.deprel in ("obl", "nmod") and not _children(tree, index, "case"):
        word.deprel = "mark" if word.form == "जब" else "advmod"


def _relabel_hindi_clause(tree: Tree, index: int, word: Word) -> None:
    head = _head(tree, word)
    follows = index > (word.head or 0)
    if word.deprel in ("nsubj", "nsubj:pass"):
        word.deprel = "csubj"
    elif word.deprel == "obj":
        word.deprel = "ccomp" if follows else "xcomp"
    elif word.deprel in ("obl", "nmod", "iobj") or (word.deprel == "amod" and _children(tree, index, "mark")):
        word.deprel = "acl" if head.upos in _NOMINALS else "advcl"


_CONVERTERS: dict[str, Callable[[Tree], None]] = {
    "hiencs": _convert_hiencs,
    "hdtb": _convert_hdtb,
    "ewt": _convert_english,
    "tweebank": _convert_english,
}
