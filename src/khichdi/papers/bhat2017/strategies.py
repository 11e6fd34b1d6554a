"""Section 2's ways of parsing two mixed languages with models that never saw them mixed.

In the trees that a strategy is given, every word's `lang` is one of the two languages.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain, groupby

import numpy as np
from numpy.typing import NDArray

from khichdi.decoding.arc_eager import Configurations, Ints, Scorer, pad
from khichdi.papers.bhat2017.networks import Parser
from khichdi.papers.network import Network, by_length, parse_with
from khichdi.training.data.treebanks import Tree

# The words that show whose grammar is at work.
GRAMMATICAL_TAGS = frozenset({"ADP", "AUX", "PART", "VERB"})


def in_two_languages(tree: Tree, languages: Sequence[str]) -> tuple[Tree, str]:
    """A copy in which names, punctuation and so on have joined the fragment before them; and the matrix
    language, which is the one with more words of its own, or the first language in a tie."""
    own = [word.lang for word in tree if word.lang in languages]
    counts = Counter(own)
    current = own[0] if own else languages[0]
    copy = []
    for word in tree:
        current = word.lang if word.lang in languages else current
        copy.append(word._replace(lang=current))
    return copy, max(languages, key=lambda lang: counts[lang])


def fragments(tree: Tree) -> list[Tree]:
    return [list(words) for _, words in groupby(tree, key=lambda word: word.lang)]


def by_language(networks: Mapping[str, Network], trees: Sequence[Tree], langs: Sequence[str | None]) -> None:
    """Use each tree's language's network. Given matrix languages, this is the Monolingual strategy."""
    for lang, network in networks.items():
        network.annotate([tree for tree, own in zip(trees, langs, strict=True) if own == lang])


def by_fragment(networks: Mapping[str, Network], trees: Sequence[Tree]) -> None:
    splits = list(map(fragments, trees))
    pieces = list(chain(*splits))
    by_language(networks, pieces, [piece[0].lang for piece in pieces])
    for tree, split in zip(trees, splits, strict=True):
        tree[:] = chain(*split)


def interpolated(
    parsers: Mapping[str, Parser], trees: Sequence[Tree], matrix: Sequence[str], weight: float
) -> None:
    matrix_of = {id(tree): lang for tree, lang in zip(trees, matrix, strict=True)}
    labels = next(iter(parsers.values())).labels
    for batch in by_length(trees):
        parse_with(
            batch, labels, interpolate(parsers, batch, [matrix_of[id(tree)] for tree in batch], weight)
        )


def interpolate(
    parsers: Mapping[str, Parser], trees: Sequence[Tree], matrix: Sequence[str], weight: float
) -> Scorer:
    """Equation 1. The grammatical words among the top two nodes of the stack and of the buffer vote on a
    configuration's matrix language, and the sentence's own breaks a tie."""
    first, _ = parsers
    scorers = [parser.scorer(trees, own_language_only=True) for parser in parsers.values()]
    votes = pad(
        [[(w.upos in GRAMMATICAL_TAGS) * (2 if w.lang == first else -2) for w in tree] for tree in trees], 0
    )
    casting_vote = np.array([1 if lang == first else -1 for lang in matrix])

    def score(state: Configurations, rows: Ints) -> NDArray[np.float32]:
        nodes = np.concatenate([state.stack(rows, 2), state.buffer(rows, 2)], 1)
        first_leads = votes[rows[:, None], nodes].sum(1) + casting_vote[rows] > 0
        share = np.where(first_leads, weight, 1 - weight).astype(np.float32)[:, None]
        return share * scorers[0](state, rows) + (1 - share) * scorers[1](state, rows)

    return score


def multipass(
    parsers: Mapping[str, Parser], trees: Sequence[Tree], matrix: Sequence[str], *, subordinate_first: bool
) -> None:
    """Parse fragments alone, then have the matrix parser join their roots.

    With `subordinate_first`, the matrix language's words all wait for the second pass.
    """
    splits = [
        _pieces(tree, waiting=lang if subordinate_first else None)
        for tree, lang in zip(trees, matrix, strict=True)
    ]
    by_fragment(parsers, list(chain(*splits)))
    skeletons = [[next(word for word in piece if word.head == 0) for piece in pieces] for pieces in splits]
    by_language(parsers, skeletons, matrix)
    for tree, pieces, skeleton in zip(trees, splits, skeletons, strict=True):
        tree[:] = _joined(pieces, skeleton)


def _pieces(tree: Tree, waiting: str | None) -> list[Tree]:
    """The fragments, with each word of the `waiting` language as a piece of its own."""
    pieces: list[Tree] = []
    for fragment in fragments(tree):
        pieces += [[word] for word in fragment] if fragment[0].lang == waiting else [fragment]
    return pieces


def _joined(pieces: Sequence[Tree], skeleton: Tree) -> Tree:
    """One tree from parsed pieces and the parse of their roots."""
    tree: Tree = []
    for piece in pieces:
        offset = len(tree)
        tree += [word._replace(head=word.head + offset) if word.head else word for word in piece]
    positions = [0, *(i for i, word in enumerate(tree, 1) if word.head == 0)]
    for position, root in zip(positions[1:], skeleton, strict=True):
        tree[position - 1] = root._replace(head=positions[root.head or 0])
    return tree
