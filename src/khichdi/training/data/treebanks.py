"""Treebanks brought to one set of conventions: those of HIENCS, as UD v2 intends them."""

from collections.abc import Callable
from typing import Any, TypeVar

import regex

from khichdi.doc import Doc, Sentence, Token
from khichdi.formats.conllu import read_conllu
from khichdi.text.scripts import canonical, is_universal
from khichdi.training.data.sources import Sources

# Training skips a label that is None.
Tree = list[Token]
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
LONGEST_ACRONYM = 5
_MASKED_LINK = regex.compile(r"URL\d*")
_HDTB_PUNCTUATION = regex.compile(r"^(\p{P})(?:JOIN|\d)$")


def read_treebank(sources: Sources, role: str, split: str = "train", *, convert: bool = True) -> list[Tree]:
    """The sentences of hiencs, hdtb, ewt or tweebank, with language tags.

    Of hiencs, only train is relabelled. Lemmas and features stay as the file has them.
    """
    trees = [
        tree_of(sentence)
        for source in sources.of(role, split)
        for doc in read_conllu(source.path)
        for sentence in doc.sentences
    ]
    for tree in trees:
        if role != "hiencs":
            tree[:] = [_with_language(word, "hi" if role == "hdtb" else "en") for word in tree]
        if convert and (role != "hiencs" or split == "train"):
            _CONVERTERS[role](tree)
    return trees


def hold_out(items: list[T]) -> tuple[list[T], list[T]]:
    """Nine tenths to train on, and a fixed tenth as a second check beside dev."""
    return [item for i, item in enumerate(items) if i % 10 != 9], items[9::10]


def tree_of(sentence: Sentence) -> Tree:
    """The tokens without their offsets, and with their strings as a stage would see them."""
    return [
        token._replace(form=canonical(token.form), start=0, end=0, norm=token.norm and canonical(token.norm))
        for token in sentence.tokens
    ]


def doc_of(tree: Tree) -> Doc:
    doc = Doc.from_words([[word.form for word in tree]])
    tokens = doc.sentences[0].tokens
    tokens[:] = [
        word._replace(start=placed.start, end=placed.end) for word, placed in zip(tree, tokens, strict=True)
    ]
    return doc


def _with_language(word: Token, language: str) -> Token:
    form = "http://url" if _MASKED_LINK.fullmatch(word.form) else _HDTB_PUNCTUATION.sub(r"\1", word.form)
    if is_universal(form):
        language = "univ"
    elif word.upos == "PROPN":
        language = "acro" if form.isupper() and len(form) <= LONGEST_ACRONYM else "ne"
    # English treebanks do not say which of their spellings need repair.
    return word._replace(form=form, lang=language, norm=None if language == "en" else form)


def _edit(tree: Tree, index: int, **values: Any) -> Token:
    """Change the word with this index, which counts from 1 as heads do, and return it."""
    tree[index - 1] = tree[index - 1]._replace(**values)
    return tree[index - 1]


def _children(tree: Tree, index: int, *relations: str) -> list[Token]:
    return [word for word in tree if word.head == index and word.deprel in relations]


def _head(tree: Tree, word: Token) -> Token:
    """The word's head; a root stands for its own."""
    return tree[word.head - 1] if word.head else word


def _simplify_relations(tree: Tree) -> None:
    for index, word in enumerate(tree, 1):
        relation = word.deprel or "dep"
        relation = _RELATIONS.get(relation, relation.partition(":")[0])
        # HIENCS keeps `obl` for case-marked modifiers of verbs.
        if relation == "obl" and not (_head(tree, word).upos == "VERB" and _children(tree, index, "case")):
            relation = "nmod"
        if relation != word.deprel:
            _edit(tree, index, deprel=relation)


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
        if first == last:
            continue
        for index, word in enumerate(tree, 1):
            if index == first:
                _edit(tree, index, head=name.head, deprel=name.deprel)
            elif first < index <= last:
                _edit(tree, index, head=first, deprel="flat")
            elif first <= (word.head or 0) <= last:
                _edit(tree, index, head=first)


def _convert_hiencs(tree: Tree) -> None:
    for index, word in enumerate(tree, 1):
        head = _head(tree, word)
        precedes = index < (word.head or 0)
        with_light_verb = (word.deprel, word.upos, head.lang) == ("xcomp", "ADJ", "hi") and precedes
        name_before_head = (word.deprel, word.upos, word.head) == ("nmod", "PROPN", index + 1)
        if word.deprel == "xcomp" and _is_full_clause(tree, index):
            _edit(tree, index, deprel="ccomp")
        elif with_light_verb or (name_before_head and head.upos in _NOUNS):
            _edit(tree, index, deprel="compound")
        elif word.norm in ("की", "के") and word.deprel == "mark" and precedes:
            _edit(tree, index, norm="कि")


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
    for index, word in enumerate(tree, 1):
        if word.form.startswith("#") and word.upos == "X":
            _edit(tree, index, upos="SYM")


def _convert_hdtb(tree: Tree) -> None:
    for index, word in enumerate(tree, 1):
        while word.head and _head(tree, word).deprel in _FUNCTION_RELATIONS:
            word = _edit(tree, index, head=_head(tree, word).head)
    for index, word in enumerate(tree, 1):
        word = _relabel_hindi_word(tree, index, word)
        if word.upos == "VERB" or _children(tree, index, "cop"):
            _relabel_hindi_clause(tree, index, word)
    _simplify_relations(tree)
    _head_names_on_first_word(tree)


def _relabel_hindi_word(tree: Tree, index: int, word: Token) -> Token:
    upos, deprel = word.upos, word.deprel
    if deprel == "dep":
        deprel = "advmod"
    elif deprel == "mark":
        upos = "SCONJ"
    elif deprel == "case":
        upos = "ADP"
    elif word.form in _HINDI_ADVERBS:
        upos = "ADV"
    elif word.form in _HINDI_QUANTIFIERS and deprel != "advmod":
        upos = "ADJ"
        deprel = "amod" if deprel == "det" else deprel
    elif deprel == "det":
        upos = "DET"
    if upos == "ADV" and deprel in ("obl", "nmod") and not _children(tree, index, "case"):
        deprel = "mark" if word.form == "जब" else "advmod"
    return _edit(tree, index, upos=upos, deprel=deprel)


def _relabel_hindi_clause(tree: Tree, index: int, word: Token) -> None:
    head = _head(tree, word)
    follows = index > (word.head or 0)
    if word.deprel in ("nsubj", "nsubj:pass"):
        _edit(tree, index, deprel="csubj")
    elif word.deprel == "obj":
        _edit(tree, index, deprel="ccomp" if follows else "xcomp")
    elif word.deprel in ("obl", "nmod", "iobj") or (word.deprel == "amod" and _children(tree, index, "mark")):
        _edit(tree, index, deprel="acl" if head.upos in _NOMINALS else "advcl")


_CONVERTERS: dict[str, Callable[[Tree], None]] = {
    "hiencs": _convert_hiencs,
    "hdtb": _convert_hdtb,
    "ewt": _convert_english,
    "tweebank": _convert_english,
}
